import numpy as np
from hypothesis import given
from maps import area_of, graph_of, labs

from streamsal.analysis.regions.graph import RegionGraph, enclosing
from streamsal.analysis.regions.grow import Grower, published_objects, salient_objects
from streamsal.analysis.regions.placement import fitted_histograms, placement


def naive_grow(graph, seed, candidates):
    def som(regions):
        box = enclosing(graph.boxes[regions])
        aggregation = sum(area_of(graph.boxes[r]) for r in regions) / area_of(box)
        return placement(box, *graph.labels.shape, fitted_histograms()) * aggregation

    grown = [seed]
    while True:
        adjacent = set(np.flatnonzero(graph.adjacent[grown].any(0) & candidates)) - set(grown)
        ranked = sorted(adjacent, key=lambda region: (-som([region]), region))
        better = next((region for region in ranked if som([*grown, region]) > som(grown)), None)
        if better is None:
            return sorted(grown), som(grown)
        grown.append(better)


@given(labs())
def test_matches_steps_1_to_6(lab):
    graph = graph_of(lab)
    candidates = np.arange(graph.count) % 4 != 3
    grower = Grower(graph, graph.adjacent, fitted_histograms())
    for seed in range(min(graph.count, 6)):
        members, som = grower.grow(seed, candidates)
        expected, expected_som = naive_grow(graph, seed, candidates)
        assert np.flatnonzero(members).tolist() == expected
        assert np.isclose(som, expected_som)


def two_things():
    labels = np.zeros((60, 100), np.int32)
    labels[15:30, 10:30], labels[30:45, 10:30], labels[15:45, 70:88] = 1, 2, 3
    return RegionGraph(labels), np.array([0.0, 1, 0.9, 0.9])


def test_two_objects_win_when_together_they_are_well_placed():
    def found(most):
        collections = published_objects(
            *two_things(), np.ones(4, bool), fitted_histograms(), most, grow=True
        )
        return sorted(np.flatnonzero(members).tolist() for members in collections)

    assert found(3) == [[1, 2], [3]]
    assert len(found(1)) == 1


def test_salient_objects_come_heaviest_first():
    collections = salient_objects(*two_things(), most=3, grow=True)
    assert [np.flatnonzero(members).tolist() for members in collections] == [[1, 2], [3]]
