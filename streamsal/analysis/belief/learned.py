"""The default: Bayes under a prior that the network refreshes and the flow carries."""

from dataclasses import astuple, fields

import cv2
import numpy as np

from streamsal.analysis.belief.base import Belief
from streamsal.analysis.belief.second_look import crops, look_again
from streamsal.analysis.observation import Observation, Observer, Survey
from streamsal.analysis.regions.features import stretched
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.grow import salient_objects
from streamsal.analysis.regions.segment import split
from streamsal.analysis.saliency.bayes import bayes
from streamsal.analysis.saliency.motion import leftover_motion
from streamsal.analysis.saliency.prior import log_odds, probability
from streamsal.analysis.tracking.flow import carry
from streamsal.analysis.tracking.matching import Anchor
from streamsal.analysis.tracking.sightings import reclaim
from streamsal.analysis.tracking.smoothing import blend
from streamsal.config import Config, Fusion
from streamsal.core.geometry import Array

CUES = [cue.name for cue in fields(Fusion)]
BIAS, NETWORK, SECOND_LOOK, MEMORY, REGIONS, MOTION, STILLNESS, CONTRAST, BAYES = range(len(CUES))
_CARRIED = slice(NETWORK, REGIONS + 1)  # made by a look, and carried from it

_MEMORY_TIME = 0.15  # seconds
_MOTION_TIME = 0.015
_GLANCE_GAP = 0.06  # at least this long between looks
_SUSPECTED = -2.0  # log-odds; a faint subject is the one that gains most from a closer look
_SURE_MOTION = 0.95
_NEWCOMER_AREA = 0.01  # of the frame
_STRAY_GROWTH = 1.5  # Water and leaves, which move all the time, are no news.
_TYPICAL_CONTRAST = 30.0  # Lab units
_SPARE_OBJECTS = 3  # The tracker may prefer an object that it knows to a heavier one.


class LearnedBelief(Belief):
    cues: Array  # (len(CUES), h, w); saliency is the logistic function of their weighted sum

    def __init__(self, config: Config, observer: Observer, photo: bool) -> None:
        super().__init__(config, observer, photo)
        self._weights = np.array(astuple(config.photo_fusion if photo else config.fusion), "f4")
        self._looked_at = self._drift = self._motion_weight = 0.0

    def advance(self, seen: Observation) -> None:
        super().advance(seen)
        if seen.plan.previous_grey is None:
            self.cues = np.zeros((len(CUES), *seen.contrast.shape), np.float32)
            self.cues[BIAS], self._motion_weight = 1, 0.0
        else:
            self._drift = self._anchor.carry(self._origins, seen.lab, self.cues[_CARRIED])
            self._sense_motion(seen)
        np.multiply(seen.contrast, 1 / _TYPICAL_CONTRAST, out=self.cues[CONTRAST])

    def track(self, seen: Observation) -> None:
        # A subject that changes shape faster than the flow can follow gets a glance: a second
        # look without the rest of a keyframe.
        settings = self._config.prior
        glance = self._drift > settings.drift and self._time - self._looked_at > _GLANCE_GAP
        if glance and settings.second_looks:
            self._remember()
            self._look_again(seen, most=1)
        self._fuse(seen)
        self.labels = reclaim(carry(self._anchored_labels, self._origins), self.saliency > 0.5)
        if glance and settings.second_looks:
            self._drop_anchor(seen, self.regions()())

    def senses_newcomer(self) -> bool:
        return self._stray_motion() > _NEWCOMER_AREA + _STRAY_GROWTH * self._known_stray_motion

    def _stray_motion(self) -> float:
        """The share of the frame that surely moves but is not salient."""
        stray = (self.motion > _SURE_MOTION) & (self.saliency < 0.5)
        return np.count_nonzero(stray) / stray.size

    def _grow_objects(self, seen: Observation, survey: Survey) -> tuple[RegionGraph, list[Array]]:
        cues, fresh = self.cues, seen.plan.previous_grey is None
        self._remember()
        cues[REGIONS] = survey.graph.paint(stretched(survey.region_saliency))
        cues[NETWORK] = cues[SECOND_LOOK] = survey.network
        if fresh:
            cues[MEMORY] = survey.network
        self._look_again(seen, self._config.prior.second_looks)
        if fresh:
            cues[MEMORY] = cues[SECOND_LOOK]
        self._fuse(seen)
        self._known_stray_motion = self._stray_motion()
        # A region may leak across an outline that has no change of colour; saliency cuts it there.
        pieces = RegionGraph(split(survey.graph.labels, self.saliency > 0.5))
        most = self._config.objects.max_count + _SPARE_OBJECTS
        saliency = pieces.means(self.saliency)
        return pieces, salient_objects(pieces, saliency, most, self._config.regions.grow)

    def _drop_anchor(self, seen: Observation, regions: Array) -> None:
        super()._drop_anchor(seen, regions)
        self._anchor: Anchor = Anchor(self.cues[_CARRIED], seen.lab, self.saliency > 0.5)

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

    def _remember(self) -> None:
        """Folds the last look into memory, before a new one replaces it."""
        gain = blend(max(self._time - self._looked_at, 0), _MEMORY_TIME)
        self.cues[MEMORY] += gain * (self.cues[SECOND_LOOK] - self.cues[MEMORY])
        self._looked_at = self._time

    def _look_again(self, seen: Observation, most: int) -> None:
        network, settings = self._observer.network, self._config.prior
        assert network is not None
        side = settings.photo_size if self._photo else settings.second_look_size
        # What the network misses in the whole frame, it may accept once it is told that it moves.
        suspects = (self._prior_odds() > _SUSPECTED) | (self.motion > _SURE_MOTION)
        for box in reversed(crops(suspects, most)):
            look_again(
                network,
                seen.plan.picture,
                self.motion,
                box,
                side,
                self._photo,
                self.cues[SECOND_LOOK],
            )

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
