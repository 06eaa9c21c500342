"""Liang et al., section 3.3: objects are collections of regions, grown from seeds."""

from itertools import combinations

import numpy as np

from streamsal.analysis.regions.graph import RegionGraph, enclosing
from streamsal.analysis.regions.placement import BINS, placement
from streamsal.core.arrays import Flags, Floats, Integers
from streamsal.core.kernel import kernel

_BEST_COLLECTIONS = 4
_SEED_SALIENCY = 0.6
_AGGREGATION_POWER = 0.02
_NEAR = 0.04  # Regions this close, as a share of the longer side, are one thing behind a pole.


class Grower:
    """Grows collections under SOM = placement × aggregationᵖ × mass (Eq. 8–9).

    As published, p is 1 and there is no mass.
    """

    def __init__(
        self,
        graph: RegionGraph,
        adjacent: Flags,
        histograms: Floats,
        power: float = 1.0,
        masses: Floats | None = None,
    ) -> None:
        weighed = masses is not None
        masses = masses if masses is not None else np.zeros(graph.count)
        self._terms = graph.boxes, masses, weighed, power, *graph.shape, histograms
        self._adjacent = adjacent
        alone = np.empty(graph.count)
        _measure_each(*self._terms, alone)
        self._order = np.argsort(-alone, kind="stable")

    def grow(self, seed: int, candidates: Flags) -> tuple[Flags, float]:
        """The collection as a mask over the regions, and its SOM."""
        members, touching = np.zeros((2, len(candidates)), bool)
        order = self._order[candidates[self._order]]
        trial = np.empty((2, 4), np.int64)
        return members, _grow(seed, order, self._adjacent, *self._terms, trial, touching, members)


def published_objects(
    graph: RegionGraph, saliency: Floats, eligible: Flags, histograms: Floats, most: int, grow: bool
) -> list[Flags]:
    """Sections 3.3.2–3: the collection, or the combination of up to `most`, with the best SOM."""
    average = np.average(saliency, weights=graph.areas)
    candidates = eligible & (saliency >= average) & (saliency > 0)
    ranked = np.argsort(-saliency, kind="stable")
    ranked = ranked[candidates[ranked]]
    seeds = ranked[: np.count_nonzero(saliency[ranked] >= 2 * average) or 3]
    grower = Grower(graph, graph.adjacent, histograms)
    grown = (grower.grow(int(seed), candidates & grow) for seed in seeds)
    distinct = {members.tobytes(): (members, som) for members, som in grown}.values()
    best = sorted(distinct, key=lambda pair: -pair[1])[:_BEST_COLLECTIONS]
    choices = [([members], som) for members, som in best]
    for count in range(2, most + 1):
        for group in combinations([members for members, _ in best], count):
            uses = np.sum(group, axis=0)
            if uses.max() == 1:
                box = enclosing(graph.boxes[uses > 0])
                choices.append((list(group), placement(box, *graph.shape, histograms)))
    return max(choices, key=lambda choice: choice[1])[0] if choices else []


def salient_objects(graph: RegionGraph, saliency: Floats, most: int, grow: bool) -> list[Flags]:
    """Up to `most` collections, where `saliency` is a probability and region 0 is background.

    Subjects in video are small and roam, so placement is flat and the SOM is weighed by
    salient mass. Each seed grows among the regions that heavier seeds have left, and
    collections that end up side by side are combined.
    """
    masses = graph.areas * saliency
    masses[0] = 0
    near = np.empty((graph.count, graph.count), bool)
    _find_near(graph.boxes.T.astype(np.float32, order="C"), _NEAR * max(graph.shape), near)
    grower = Grower(graph, near, np.ones((2, BINS)), _AGGREGATION_POWER, masses)
    free = masses > 0
    found: list[Flags] = []
    for seed in np.argsort(-masses, kind="stable"):
        if free[seed] and saliency[seed] >= _SEED_SALIENCY:
            members, _ = grower.grow(int(seed), free & grow)
            free &= ~members
            beside = near[members].any(axis=0)
            joined = [other for other in found if grow and (other & beside).any()]
            found = [other for other in found if not any(other is part for part in joined)]
            found.append(np.any([members, *joined], axis=0))
    return sorted(found, key=lambda members: -masses[members].sum())[:most]


@kernel
def _find_near(edges: Floats, gap: float, near: Flags) -> None:
    """`edges` (4, count) are the regions' boxes."""
    for one in range(len(near)):
        left, top, right, bottom = edges[0, one], edges[1, one], edges[2, one], edges[3, one]
        for other in range(len(near)):
            across = max(left - edges[2, other], edges[0, other] - right)
            near[one, other] = max(across, top - edges[3, other], edges[1, other] - bottom) < gap


@kernel
def _measure(
    box: Integers,
    covered: int,
    mass: float,
    power: float,
    height: int,
    width: int,
    histograms: Floats,
) -> float:
    aggregation = covered / max((box[2] - box[0]) * (box[3] - box[1]), 1)
    return placement(box, height, width, histograms) * aggregation**power * mass


@kernel
def _box_area(box: Integers) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def _measure_each(
    boxes: Integers,
    masses: Floats,
    weighed: bool,
    power: float,
    height: int,
    width: int,
    histograms: Floats,
    out: Floats,
) -> None:
    for region in range(len(out)):
        box, mass = boxes[region], masses[region] if weighed else 1.0
        if mass > 0:
            out[region] = _measure(box, _box_area(box), mass, power, height, width, histograms)
        else:
            out[region] = 0


@kernel
def _grow(
    seed: int,
    order: Integers,
    adjacent: Flags,
    boxes: Integers,
    masses: Floats,
    weighed: bool,
    power: float,
    height: int,
    width: int,
    histograms: Floats,
    scratch: Integers,
    touching: Flags,
    members: Flags,
) -> float:
    box, trial = scratch[0], scratch[1]
    for side in range(4):
        box[side] = boxes[seed, side]
    covered, mass, som = 0, 0.0 if weighed else 1.0, -1.0
    region, place = seed, 0
    while True:
        for side in range(2):
            trial[side] = min(box[side], boxes[region, side])
            trial[side + 2] = max(box[side + 2], boxes[region, side + 2])
        more_covered, more_mass = covered + _box_area(boxes[region]), mass + masses[region]
        new_som = _measure(trial, more_covered, more_mass, power, height, width, histograms)
        if new_som > som:  # Step 5: the region joins, and every neighbour is untreated again.
            covered, mass, som, place = more_covered, more_mass, new_som, 0
            members[region] = True
            for side in range(4):
                box[side] = trial[side]
            for other in range(len(touching)):
                touching[other] |= adjacent[region, other]
        while place < len(order) and (members[order[place]] or not touching[order[place]]):
            place += 1
        if place == len(order):
            return som
        region = order[place]
        place += 1
