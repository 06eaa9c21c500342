import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from maps import box_of, graph_of, labs, pixels_of

from streamsal.analysis.regions.segment import STEPS, segment, split


def naive_segment(lab, scale, min_pixels):
    labels = np.arange(lab[..., 0].size).reshape(lab.shape[:2])
    edges = [
        (int(np.linalg.norm(lab[y, x].astype(float) - lab[there]) * STEPS), (y, x), there)
        for y, x in np.ndindex(labels.shape)
        for there in ((y, x + 1), (y + 1, x))
        if there[0] < labels.shape[0] and there[1] < labels.shape[1]
    ]
    edges.sort(key=lambda edge: edge[0])
    heaviest = np.zeros(labels.size)
    for tidying in (False, True):
        for weight, here, there in edges:
            a, b = labels[here], labels[there]
            sizes = np.array([np.sum(labels == a), np.sum(labels == b)])
            limit = (heaviest[[a, b]] + scale * STEPS / sizes).min()
            if a != b and (sizes.min() < min_pixels if tidying else weight <= limit):
                labels[labels == b], heaviest[a] = a, weight
    return labels


def same_partition(first, second):
    pairs = set(zip(first.ravel(), second.ravel(), strict=True))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


@given(labs(smallest=1), st.sampled_from([1.3, 20.7, 300.1]), st.integers(0, 9))
def test_matches_felzenszwalb(lab, scale, min_pixels):
    lab = np.rint(lab * 4) / 4  # Exact in any precision, so that both round alike.
    assert same_partition(
        segment(lab, scale, min_pixels), naive_segment(pixels_of(lab), scale, min_pixels)
    )


@given(labs())
def test_split_gives_connected_pieces(lab):
    labels, mask = graph_of(lab).labels, lab[1] % 7 > 2
    expected = np.zeros_like(labels)
    for label in np.unique(labels):
        pieces = cv2.connectedComponents(((labels == label) & mask).view(np.uint8), connectivity=4)[
            1
        ]
        expected += (pieces + expected.max()) * (pieces > 0)
    found = split(labels, mask)
    assert same_partition(found, expected)
    assert ((found > 0) == mask).all()


@given(labs())
def test_graph_has_areas_boxes_and_neighbours(lab):
    graph = graph_of(lab)
    for region in range(graph.count):
        mask = graph.labels == region
        grown = cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        assert graph.areas[region] == mask.sum()
        assert (graph.boxes[region] == box_of(mask)).all()
        assert set(np.flatnonzero(graph.adjacent[region])) == set(graph.labels[grown > mask])
