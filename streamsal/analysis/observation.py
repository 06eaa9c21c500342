"""The stage workers' share: all that needs only a frame and the one before it."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.regions.features import region_saliency
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.placement import fitted_histograms
from streamsal.analysis.regions.segment import segment
from streamsal.analysis.saliency.colour import Palette, quantise, to_lab
from streamsal.analysis.saliency.contrast import contrast
from streamsal.analysis.saliency.prior import load_network
from streamsal.analysis.tracking.flow import backward_flow
from streamsal.analysis.tracking.keyframes import Plan
from streamsal.config import Config
from streamsal.core.geometry import Array, size_of


@dataclass(frozen=True)
class Survey:
    """The extra work of a keyframe."""

    graph: RegionGraph
    region_saliency: Array
    network: Array | None  # log-odds


@dataclass
class Observation:
    plan: Plan
    lab: Array
    palette: Palette
    contrast: Array
    flow: Array
    survey: Survey | None = None


class Observer:
    """Holds no state, so any number of threads may share one."""

    def __init__(self, config: Config, photo: bool) -> None:
        self._config, self._photo = config, photo
        self.network = load_network(config.prior) if config.prior.enabled else None
        self.histograms = fitted_histograms()

    def observe(self, plan: Plan) -> Observation | None:
        if plan.unchanged:
            return None
        lab = to_lab(plan.colours)
        if plan.previous_grey is None:
            flow = np.zeros((*plan.grey.shape, 2), np.float32)
        else:
            flow = backward_flow(plan.grey, plan.previous_grey)
        seen = Observation(plan, lab, quantise(lab), contrast(lab), flow)
        if plan.keyframe:
            seen.survey = self.survey(seen)
        return seen

    def survey(self, seen: Observation) -> Survey:
        regions, prior, grid = self._config.regions, self._config.prior, seen.plan.grey
        smooth = cv2.GaussianBlur(seen.lab, (3, 3), 0.5)
        graph = RegionGraph(segment(smooth, regions.scale, round(regions.min_area * grid.size)))
        saliency = region_saliency(graph, seen.lab, seen.palette.bins, regions, self.histograms)
        if self.network is None:
            return Survey(graph, saliency, None)
        side = prior.photo_size if self._photo else prior.size
        odds = self.network.log_odds(seen.plan.picture, side, size_of(grid), self._photo)
        return Survey(graph, saliency, odds)
