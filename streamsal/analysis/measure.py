"""All that needs only a frame and the one before it, which any thread can therefore do."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.flow.dense import backward_flow
from streamsal.analysis.network import load_network
from streamsal.analysis.network.base import View
from streamsal.analysis.pixels.colour import Palette, quantise, to_lab
from streamsal.analysis.pixels.contrast import contrast
from streamsal.analysis.prepare.frames import PreparedFrame
from streamsal.analysis.regions.features import region_saliency
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.placement import fitted_histograms
from streamsal.analysis.regions.segment import segment
from streamsal.config import Config
from streamsal.core.arrays import Floats, Flow, LabImage, Map
from streamsal.core.geometry import size_of

_SEGMENTATION_SIGMA = 0.5  # cells


@dataclass(frozen=True)
class KeyframeMeasurements:
    graph: RegionGraph
    region_saliency: Floats  # one for each region
    view: View | None  # the network's, where there is one


@dataclass(frozen=True)
class MeasuredFrame:
    """Every map is on the grid."""

    prepared: PreparedFrame
    lab: LabImage
    palette: Palette
    contrast: Map  # Lab units
    flow: Flow  # to where each cell was in the frame before
    keyframe: KeyframeMeasurements | None


class Measurer:
    """Holds no state, so any number of threads may share one."""

    def __init__(self, config: Config, photo: bool) -> None:
        self.config, self.photo = config, photo
        self.network = load_network(config.prior, photo) if config.prior.enabled else None
        self.histograms = fitted_histograms()

    def measure(self, frame: PreparedFrame) -> MeasuredFrame:
        lab = to_lab(frame.thumbnail)
        if frame.new_shot or frame.resting:
            flow = np.zeros((*frame.grey.shape, 2), np.float32)
        else:
            flow = backward_flow(frame.grey, frame.previous_grey)
        palette = quantise(lab)
        keyframe = self._keyframe(frame, lab, palette) if frame.keyframe else None
        return MeasuredFrame(frame, lab, palette, contrast(lab), flow, keyframe)

    def _keyframe(
        self, frame: PreparedFrame, lab: LabImage, palette: Palette
    ) -> KeyframeMeasurements:
        regions, grid = self.config.regions, frame.grey
        smooth = np.stack([cv2.GaussianBlur(plane, (3, 3), _SEGMENTATION_SIGMA) for plane in lab])
        graph = RegionGraph(segment(smooth, regions.scale, round(regions.min_area * grid.size)))
        saliency = region_saliency(graph, lab, palette.bins, regions, self.histograms)
        view = self.network.view(frame.image, size_of(grid)) if self.network else None
        return KeyframeMeasurements(graph, saliency, view)
