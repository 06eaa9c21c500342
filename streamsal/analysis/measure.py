"""All that needs only a frame and the one before it, which any thread can therefore do."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.flow.dense import backward_flow
from streamsal.analysis.network import load_network
from streamsal.analysis.pixels.colour import Palette, quantise, to_lab
from streamsal.analysis.pixels.contrast import contrast
from streamsal.analysis.prepare.frames import PreparedFrame
from streamsal.analysis.regions.features import region_saliency
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.placement import fitted_histograms
from streamsal.analysis.regions.segment import segment
from streamsal.config import Config
from streamsal.core.arrays import (
    Floats,
    Flow,
    LabImage,
    Map,
)
from streamsal.core.geometry import size_of

_SEGMENTATION_SIGMA = 0.5  # cells


@dataclass(frozen=True)
class KeyframeMeasurements:
    graph: RegionGraph
    region_saliency: Floats  # one for each region
    network: Map | None  # log-odds of saliency


@dataclass
class MeasuredFrame:
    """Every map is on the grid."""

    prepared: PreparedFrame
    lab: LabImage
    palette: Palette
    contrast: Map  # Lab units
    flow: Flow  # to where each cell was in the frame before
    keyframe: KeyframeMeasurements | None = None


class Measurer:
    """Holds no state, so any number of threads may share one."""

    def __init__(self, config: Config, photo: bool) -> None:
        self.config, self.photo = config, photo
        self.network = load_network(config.prior) if config.prior.enabled else None
        self.histograms = fitted_histograms()

    def measure(self, frame: PreparedFrame) -> MeasuredFrame:
        lab = to_lab(frame.thumbnail)
        if frame.new_shot:
            flow = np.zeros((*frame.grey.shape, 2), np.float32)
        else:
            flow = backward_flow(frame.grey, frame.previous_grey)
        measured = MeasuredFrame(frame, lab, quantise(lab), contrast(lab), flow)
        if frame.keyframe:
            self.make_keyframe(measured)
        return measured

    def make_keyframe(self, frame: MeasuredFrame) -> None:
        regions, prior, grid = self.config.regions, self.config.prior, frame.prepared.grey
        smooth = cv2.GaussianBlur(frame.lab, (3, 3), _SEGMENTATION_SIGMA)
        graph = RegionGraph(segment(smooth, regions.scale, round(regions.min_area * grid.size)))
        saliency = region_saliency(graph, frame.lab, frame.palette.bins, regions, self.histograms)
        odds = None
        if self.network:
            side = prior.photo_size if self.photo else prior.size
            odds = self.network.log_odds(frame.prepared.image, side, size_of(grid), self.photo)
        frame.keyframe = KeyframeMeasurements(graph, saliency, odds)
