"""The two papers alone: Bayes on contrast's mask, as a third term of Liang's Eq. 7."""

import numpy as np

from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.bayes import bayes
from streamsal.analysis.pixels.contrast import rough_mask
from streamsal.analysis.regions.features import stretched
from streamsal.analysis.regions.grow import published_objects
from streamsal.analysis.shot import Shot
from streamsal.core.geometry import inside


class PublishedMethod:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer, self._config = measurer, measurer.config
        self.weights: dict[str, float] = {}

    def fuse(self, frame: MeasuredFrame, shot: Shot) -> None:
        """Eq. 7 for each region."""
        settings, weight = self._config.bayes, self._config.regions.bayes_weight
        shot.looked = frame.prepared.keyframe
        if frame.keyframe:
            shot.region_features = frame.keyframe.region_saliency
        regions = frame.keyframe.graph.labels if frame.keyframe else shot.regions()()
        total = shot.region_features
        if settings.enabled and weight:
            prior = rough_mask(frame.contrast)
            posterior = bayes(frame.palette, prior, settings.step, fixed_prior=settings.fixed_prior)
            sums = np.bincount(regions.ravel(), posterior.ravel(), len(total))
            areas = np.bincount(regions.ravel(), minlength=len(total))
            total = total + weight * stretched(sums / np.maximum(areas, 1))
        evidence = float(frame.contrast.max()) / max(2 * self._config.objects.min_contrast, 1e-6)
        shot.region_saliency = stretched(total) * min(evidence, 1) ** 2
        shot.saliency = shot.region_saliency.astype(np.float32).take(regions)

    def extract(self, frame: MeasuredFrame, shot: Shot) -> None:
        if not frame.keyframe:
            shot.labels = carry(shot.anchor.labels, shot.origins)
        else:
            self._grow(frame, shot)
        for zone in frame.prepared.ignored:
            inside(shot.labels, zone)[:] = 0

    def _grow(self, frame: MeasuredFrame, shot: Shot) -> None:
        assert frame.keyframe
        graph, objects = frame.keyframe.graph, self._config.objects
        histograms, grow = self._measurer.histograms, self._config.regions.grow
        # Min–max scaling always finds something, even in noise, so ask for real contrast too.
        contrasts = graph.means(frame.contrast)
        evident = contrasts >= max(objects.min_contrast, objects.contrast_share * contrasts.max())
        shot.labels = graph.number(
            published_objects(
                graph, shot.region_saliency, evident, histograms, objects.max_count, grow
            )
        )
        shot.drop_anchor(Anchor(frame.lab, shot.labels, graph.labels), frame)
