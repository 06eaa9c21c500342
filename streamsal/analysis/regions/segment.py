"""Felzenszwalb and Huttenlocher's graph segmentation: Liang et al., section 3.1.1."""

import numpy as np

from streamsal.core.arrays import Floats, Index, Integers, Labels, LabImage, Mask
from streamsal.core.kernel import kernel

STEPS = 16  # Edges are weighed in sixteenths of a Lab unit, which lets a radix sort order them.
_NO_EDGE = 65535


def segment(lab: LabImage, scale: float, min_pixels: int) -> Labels:
    """(h, w) int32 labels, numbered from 0 in raster order.

    Edges join 4-neighbours and are taken lightest first, ties in raster order. One merges two
    regions if it is no heavier than either's heaviest edge plus `scale` / its area. Regions
    under `min_pixels` then merge across their lightest edge.
    """
    height, width = lab.shape[1:]
    weights = np.full((height, width, 2), _NO_EDGE, np.uint16)
    _weigh_edges(lab, weights)
    order = np.argsort(weights, axis=None, kind="stable")[: weights.size - height - width]
    parents = np.arange(height * width, dtype=np.uint32)
    limits = np.full(parents.size, scale * STEPS)
    sizes = np.ones_like(parents)
    _merge(order, weights.ravel(), width, float(scale * STEPS), min_pixels, parents, sizes, limits)
    return _numbered(parents, (height, width))


def split(labels: Labels, mask: Mask) -> Labels:
    """Cuts regions along the outline of `mask`: its connected pieces from 1, the rest 0."""
    parents = np.arange(labels.size + 1, dtype=np.uint32)
    _join_pieces(labels, mask, parents)
    return _numbered(parents, (-1,))[1:].reshape(labels.shape)


def _numbered(parents: Integers, shape: tuple[int, ...]) -> Labels:
    labels = np.empty(len(parents), np.int32)
    _number_roots(parents, np.zeros_like(parents), labels)
    return labels.reshape(shape)


@kernel
def root(parents: Integers, start: int) -> Index:
    node = np.uint32(start)
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _weigh_edges(lab: LabImage, weights: Integers) -> None:
    height, width = lab.shape[1:]
    for down in range(2):
        for y in range(height - down):
            for x in range(width - 1 + down):
                squared = np.float32(0)
                for c in range(3):
                    difference = lab[c, y, x] - lab[c, y + down, x + 1 - down]
                    squared += difference * difference
                weights[y, x, down] = np.sqrt(squared) * STEPS


@kernel
def _merge(
    order: Integers,
    weights: Integers,
    width: int,
    scale: float,
    min_pixels: int,
    parents: Integers,
    sizes: Integers,
    limits: Floats,
) -> None:
    waiting = len(order)
    for tidying in range(2):
        count, waiting = waiting, 0
        for index in range(count):
            edge = order[index]
            a = root(parents, edge // 2)
            b = root(parents, edge // 2 + 1 + edge % 2 * (width - 1))
            if a == b:
                continue
            if tidying:
                joins = min(sizes[a], sizes[b]) < min_pixels
            else:
                joins = weights[edge] <= min(limits[a], limits[b])
            if joins:
                if sizes[a] < sizes[b]:
                    a, b = b, a
                parents[b] = a
                sizes[a] += sizes[b]
                limits[a] = weights[edge] + scale / sizes[a]
            else:
                order[waiting] = edge
                waiting += 1


@kernel
def _join_pieces(labels: Labels, mask: Mask, parents: Integers) -> None:
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            node = y * width + x + 1
            if not mask[y, x]:
                parents[node] = 0
                continue
            if x and mask[y, x - 1] and labels[y, x - 1] == labels[y, x]:
                parents[node] = root(parents, node - 1)
            if y and mask[y - 1, x] and labels[y - 1, x] == labels[y, x]:
                parents[root(parents, node)] = root(parents, node - width)


@kernel
def _number_roots(parents: Integers, numbers: Integers, labels: Labels) -> None:
    count = 0
    for node in range(len(parents)):
        top = root(parents, node)
        if numbers[top] == 0:
            count += 1
            numbers[top] = count
        labels[node] = numbers[top] - 1
