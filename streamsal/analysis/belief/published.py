"""The two papers alone: Bayes on contrast's mask, as a third term of Liang's Eq. 7."""

import numpy as np

from streamsal.analysis.belief.base import Belief
from streamsal.analysis.observation import Observation, Survey
from streamsal.analysis.regions.features import stretched
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.grow import published_objects
from streamsal.analysis.saliency.bayes import bayes
from streamsal.analysis.saliency.contrast import rough_mask
from streamsal.analysis.tracking.flow import carry
from streamsal.core.geometry import Array


class PublishedBelief(Belief):
    def track(self, seen: Observation) -> None:
        regions = self.regions()()
        areas = np.bincount(regions.ravel(), minlength=len(self._features))
        self._combine(seen, regions, areas)
        self.labels = carry(self._anchored_labels, self._origins)

    def _grow_objects(self, seen: Observation, survey: Survey) -> tuple[RegionGraph, list[Array]]:
        graph, objects, self._features = survey.graph, self._config.objects, survey.region_saliency
        saliency = self._combine(seen, graph.labels, graph.areas)
        histograms, grow = self._observer.histograms, self._config.regions.grow
        # Min–max scaling always finds something, even in noise, so ask for real contrast too.
        contrasts = graph.means(seen.contrast)
        evident = contrasts >= max(objects.min_contrast, objects.contrast_share * contrasts.max())
        return graph, published_objects(
            graph, saliency, evident, histograms, objects.max_count, grow
        )

    def _combine(self, seen: Observation, regions: Array, areas: Array) -> Array:
        """Eq. 7 for each region; also paints it into `saliency`."""
        settings, weight = self._config.bayes, self._config.regions.bayes_weight
        total = self._features
        if settings.enabled and weight:
            prior = rough_mask(seen.contrast)
            posterior = bayes(seen.palette, prior, settings.step, fixed_prior=settings.fixed_prior)
            sums = np.bincount(regions.ravel(), posterior.ravel(), len(areas))
            total = total + weight * stretched(sums / np.maximum(areas, 1))
        evidence = float(seen.contrast.max()) / max(2 * self._config.objects.min_contrast, 1e-6)
        saliency = stretched(total) * min(evidence, 1) ** 2
        self.saliency = saliency.astype(np.float32).take(regions)
        return saliency
