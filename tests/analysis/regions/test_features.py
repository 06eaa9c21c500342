import cv2
import numpy as np
from hypothesis import given
from maps import area_of, box_of, graph_of, labs

from streamsal.analysis.pixels.colour import quantise
from streamsal.analysis.regions.cluster import cluster_boxes
from streamsal.analysis.regions.features import SURROUND, centre_surround, colour_distribution
from streamsal.analysis.regions.placement import fitted_histograms


def naive_placement(box, shape):
    area, position = fitted_histograms()
    off_centre = np.abs((box[:2] + box[2:]) / shape[::-1] - 1).max()
    bins = np.minimum(20 * np.array([area_of(box) / np.prod(shape), off_centre]) + 1e-9, 19)
    return area[int(bins[0])] * position[int(bins[1])]


@given(labs())
def test_matches_equations_3_to_6(lab):
    graph, bins = graph_of(lab), quantise(lab).bins
    masks = [graph.labels == region for region in range(graph.count)]
    colours = np.array([lab[:, mask].mean(1, dtype=float) for mask in masks])
    linked = np.linalg.norm(colours[:, None] - colours, axis=2) < 15
    for _ in masks:
        linked = linked @ linked
    expected = np.array([box_of(row[graph.labels]) for row in linked])
    clusters = cluster_boxes(colours, graph.boxes, 15)
    assert (clusters == expected).all()

    surround = centre_surround(graph, bins, clusters)
    distribution = colour_distribution(graph, clusters, fitted_histograms())
    side = 2 * max(round(SURROUND * max(bins.shape)), 1) + 1
    for region, mask in enumerate(masks):
        boxes = box_of(mask), clusters[region]
        assert np.isclose(distribution[region], min(naive_placement(b, bins.shape) for b in boxes))
        if area_of(clusters[region]) > 0.7 * bins.size:
            assert surround[region] == 0
            continue
        band = cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > mask
        own, around = (
            np.bincount(bins[m], minlength=bins.max() + 1) / m.sum() for m in (mask, band)
        )
        assert np.isclose(surround[region], np.linalg.norm(own - around))
