"""Liang et al., Eq. 3–7: the saliency of each region."""

import numpy as np

from streamsal.analysis.regions.cluster import cluster_boxes
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.placement import placement
from streamsal.config import Regions
from streamsal.core.arrays import Floats, Integers, Labels, LabImage
from streamsal.core.kernel import kernel

SURROUND = 35 / 400  # The paper's 35 pixels, on its photos 400 wide.
BACKGROUND_SHARE = 0.7


def region_saliency(
    graph: RegionGraph, lab: LabImage, bins: Labels, settings: Regions, histograms: Floats
) -> Floats:
    """Eq. 7 before its last scaling: the weighted sum of both features, each from 0 to 1."""
    means = graph.means(lab)
    clusters = cluster_boxes(means, graph.boxes, settings.cluster_threshold)
    surround = stretched(centre_surround(graph, bins, clusters))
    distribution = stretched(colour_distribution(graph, clusters, histograms))
    return settings.surround_weight * surround + settings.distribution_weight * distribution


def centre_surround(graph: RegionGraph, bins: Labels, clusters: Integers) -> Floats:
    """Eq. 3: the distance between the colour histograms of a region and of the band around it.

    A region whose cluster spans more than 0.7 of the frame is background, and gets 0.
    """
    spans = (clusters[:, 2] - clusters[:, 0]) * (clusters[:, 3] - clusters[:, 1])
    wanted = np.flatnonzero(spans <= BACKGROUND_SHARE * bins.size)
    counts = np.zeros((graph.count, 2, bins.max() + 1), np.float32)
    reach = max(round(SURROUND * max(bins.shape)), 1)
    sums = np.zeros(np.add(bins.shape, 1), np.int32)
    _count_colours(graph.labels, bins, graph.boxes, wanted, reach, sums, counts)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.linalg.norm(shares[:, 0] - shares[:, 1], axis=1)


def colour_distribution(graph: RegionGraph, clusters: Integers, histograms: Floats) -> Floats:
    """Eq. 4–6: the lesser of a region's placement and its cluster's."""
    values = np.empty(graph.count)
    _lesser_placement(graph.boxes, clusters, *graph.shape, histograms, values)
    return values


def stretched(values: Floats) -> Floats:
    """Min–max scaled to 0–1; all 0 if the values are equal."""
    low = values.min()
    return (values - low) / max(float(values.max() - low), 1e-9)


@kernel
def _lesser_placement(
    boxes: Integers, clusters: Integers, height: int, width: int, histograms: Floats, values: Floats
) -> None:
    for region in range(len(values)):
        own = placement(boxes[region], height, width, histograms)
        values[region] = min(own, placement(clusters[region], height, width, histograms))


@kernel
def _count_colours(
    labels: Labels,
    bins: Labels,
    boxes: Integers,
    wanted: Integers,
    reach: int,
    sums: Integers,
    counts: Floats,
) -> None:
    height, width = labels.shape
    for region in wanted:
        left, top = boxes[region, 0], boxes[region, 1]
        columns, rows = boxes[region, 2] - left, boxes[region, 3] - top
        # An integral image of the region tells at once whether any of it is within reach.
        for y in range(rows):
            run = 0
            for x in range(columns):
                run += labels[top + y, left + x] == region
                sums[y + 1, x + 1] = sums[y, x + 1] + run
        for y in range(max(top - reach, 0), min(top + rows + reach, height)):
            y0, y1 = max(y - top - reach, 0), min(y - top + reach + 1, rows)
            for x in range(max(left - reach, 0), min(left + columns + reach, width)):
                x0, x1 = max(x - left - reach, 0), min(x - left + reach + 1, columns)
                if sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]:
                    counts[region, 0 if labels[y, x] == region else 1, bins[y, x]] += 1
