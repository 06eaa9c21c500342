"""The default: Bayes under a prior that the network refreshes and the flow carries."""

from dataclasses import astuple, fields

import cv2
import numpy as np

from streamsal.belief.base import Belief
from streamsal.belief.second_look import look_again
from streamsal.config import Config, Fusion
from streamsal.geometry import Array
from streamsal.observation import Observation, Observer, Survey
from streamsal.regions.features import stretched
from streamsal.regions.graph import RegionGraph
from streamsal.regions.grow import salient_objects
from streamsal.regions.segment import split
from streamsal.saliency.bayes import bayes
from streamsal.saliency.motion import leftover_motion
from streamsal.saliency.prior import log_odds, probability
from streamsal.tracking.flow import carry
from streamsal.tracking.sightings import reclaim
from streamsal.tracking.smoothing import blend

CUES = [cue.name for cue in fields(Fusion)]
BIAS, NETWORK, SECOND_LOOK, MEMORY, REGIONS, MOTION, STILLNESS, CONTRAST, BAYES = range(len(CUES))
_CARRIED = slice(NETWORK, REGIONS + 1)  # made on keyframes only

_MEMORY_TIME = 0.4  # seconds
_MOTION_TIME = 0.15
_TYPICAL_CONTRAST = 30.0  # Lab units
_SPARE_OBJECTS = 3  # The tracker may prefer an object that it knows to a heavier one.


class LearnedBelief(Belief):
    cues: Array  # (len(CUES), h, w); saliency is the logistic function of their weighted sum

    def __init__(self, config: Config, observer: Observer, photo: bool) -> None:
        super().__init__(config, observer, photo)
        self._weights = np.array(astuple(config.photo_fusion if photo else config.fusion), "f4")
        self._refreshed_at = 0.0

    def advance(self, seen: Observation) -> None:
        super().advance(seen)
        if seen.plan.previous_grey is None:
            self.cues = np.zeros((len(CUES), *seen.contrast.shape), np.float32)
            self.cues[BIAS] = 1
            self._motion_weight = 0.0
        else:
            self.cues[_CARRIED] = carry(self._keyframe_cues, self._origins).transpose(2, 0, 1)
            self._sense_motion(seen)
        np.multiply(seen.contrast, 1 / _TYPICAL_CONTRAST, out=self.cues[CONTRAST])

    def track(self, seen: Observation) -> None:
        self._fuse(seen)
        self.labels = reclaim(carry(self._keyframe_labels, self._origins), self.saliency > 0.5)

    def _grow_objects(self, seen: Observation, survey: Survey) -> tuple[RegionGraph, list[Array]]:
        self._refresh_cues(seen, survey)
        self._fuse(seen)
        # A region may leak across an outline that has no change of colour; saliency cuts it there.
        pieces = RegionGraph(split(survey.graph.labels, self.saliency > 0.5))
        most = self._config.objects.max_count + _SPARE_OBJECTS
        saliency = pieces.means(self.saliency)
        return pieces, salient_objects(pieces, saliency, most, self._config.regions.grow)

    def _sense_motion(self, seen: Observation) -> None:
        if not self._weights[[MOTION, STILLNESS]].any():
            return
        subject = carry(self.saliency, self._step)
        now = leftover_motion(seen.flow, 1 - subject)
        gain = blend(self._elapsed, _MOTION_TIME)
        self._motion_weight += gain * (1 - self._motion_weight)
        share = gain / self._motion_weight  # The first frames have no past to be averaged with.
        self.motion = cv2.addWeighted(carry(self.motion, self._step), 1 - share, now, share, 0)
        self.cues[MOTION] = self.motion
        # Standing still counts against a pixel only as far as the subjects themselves move.
        activity = cv2.mean(self.motion * subject)[0] / (cv2.mean(subject)[0] + 1e-3)
        np.multiply(1 - self.motion, activity, out=self.cues[STILLNESS])

    def _refresh_cues(self, seen: Observation, survey: Survey) -> None:
        cues, plan, network = self.cues, seen.plan, self._observer.network
        assert network is not None and survey.network is not None
        if plan.previous_grey is not None:
            gain = blend(plan.time - self._refreshed_at, _MEMORY_TIME)
            cues[MEMORY] += gain * ((cues[NETWORK] + cues[SECOND_LOOK]) / 2 - cues[MEMORY])
        self._refreshed_at = plan.time
        cues[REGIONS] = survey.graph.paint(stretched(survey.region_saliency))
        cues[NETWORK] = cues[SECOND_LOOK] = survey.network
        if plan.previous_grey is None:
            cues[MEMORY] = survey.network
        cues[SECOND_LOOK] = look_again(
            network,
            plan.picture,
            survey.network,
            self._prior_odds(),
            self.motion,
            self._config.prior,
            self._photo,
        )
        if plan.previous_grey is None:
            cues[MEMORY] = (cues[NETWORK] + cues[SECOND_LOOK]) / 2
        self._keyframe_cues: Array = cv2.merge(list(cues[_CARRIED]))

    def _prior_odds(self) -> Array:
        return np.einsum("c,chw->hw", self._weights[:BAYES], self.cues[:BAYES])

    def _fuse(self, seen: Observation) -> None:
        odds, settings = self._prior_odds(), self._config.bayes
        if settings.enabled:
            prior, fixed = probability(odds), settings.fixed_prior
            posterior = bayes(seen.palette, prior, settings.step, weighted=True, fixed_prior=fixed)
            self.cues[BAYES] = log_odds(posterior, 0.01)
            odds += self._weights[BAYES] * self.cues[BAYES]
        self.saliency = probability(odds)
