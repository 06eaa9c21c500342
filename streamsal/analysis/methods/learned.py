"""The default: the sum of the cues, under a prior that the network refreshes and flow carries."""

from dataclasses import asdict

import cv2
import numpy as np

from streamsal.analysis.cues import CUES
from streamsal.analysis.cues.cue import Stage
from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.motion import SURE_MOTION, leftover_motion
from streamsal.analysis.pixels.odds import probability
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.grow import salient_objects
from streamsal.analysis.regions.segment import split
from streamsal.analysis.shot import Shot
from streamsal.analysis.tracking.detections import reclaim
from streamsal.core.smoothing import blend

_MOTION_TIME = 0.015  # seconds
_LOOK_GAP = 0.06  # at least this long between looks
_NEWCOMER_AREA = 0.01  # of the frame
_STRAY_GROWTH = 1.5  # Water and leaves, which move all the time, are no news.
_SPARE_OBJECTS = 3  # The tracker may prefer an object that it knows to a heavier one.


class LearnedMethod:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer, self._config = measurer, measurer.config
        self.weights = asdict(self._config.photo_fusion if measurer.photo else self._config.fusion)
        self._carried = np.array([[*self.weights].index(cue.name) for cue in CUES if cue.carried])

    def follow(self, frame: MeasuredFrame, shot: Shot) -> None:
        if not frame.prepared.new_shot:
            shot.drift = shot.anchor.carry(shot.origins, frame.lab, shot.cues.stack, self._carried)
            gain = blend(shot.elapsed, _MOTION_TIME)
            shot.motion_weight += gain * (1 - shot.motion_weight)
            share = gain / shot.motion_weight  # The first frames have no past to be averaged with.
            now = leftover_motion(frame.flow, 1 - shot.expected)
            shot.motion = cv2.addWeighted(carry(shot.motion, shot.step), 1 - share, now, share, 0)
        self._measure(Stage.FRAME, frame, shot)

    def fuse(self, frame: MeasuredFrame, shot: Shot) -> None:
        if frame.keyframe:
            self._measure(Stage.KEYFRAME, frame, shot)
        shot.looked = bool(frame.keyframe or self._has_drifted(shot))
        if shot.looked:
            self._measure(Stage.LOOK, frame, shot)
            shot.looked_at = shot.time
        if frame.prepared.new_shot:
            shot.cues["memory"] = shot.cues["second_look"]
        self._measure(Stage.POSTERIOR, frame, shot)
        shot.saliency = probability(shot.cues.odds(-1) + shot.cues.weights[-1] * shot.cues["bayes"])

    def extract(self, frame: MeasuredFrame, shot: Shot) -> None:
        salient = shot.saliency > 0.5
        if frame.keyframe:
            shot.stray_motion = _stray_motion(shot)
            # A region may leak across an outline with no change of colour; saliency cuts it there.
            pieces = RegionGraph(split(frame.keyframe.graph.labels, salient))
            most = self._config.objects.max_count + _SPARE_OBJECTS
            saliency, grow = pieces.means(shot.saliency), self._config.regions.grow
            shot.labels = pieces.number(salient_objects(pieces, saliency, most, grow))
        else:
            shot.labels = reclaim(carry(shot.anchor.labels, shot.origins), salient)
        if shot.looked:
            regions = frame.keyframe.graph.labels if frame.keyframe else shot.regions()()
            maps = shot.cues.stack[self._carried]
            shot.drop_anchor(Anchor(frame.lab, shot.labels, regions, maps, salient))

    def senses_newcomer(self, shot: Shot) -> bool:
        return _stray_motion(shot) > _NEWCOMER_AREA + _STRAY_GROWTH * shot.stray_motion

    def _measure(self, stage: Stage, frame: MeasuredFrame, shot: Shot) -> None:
        for cue in CUES:
            if cue.stage is stage:
                shot.cues[cue.name] = cue.measure(frame, shot, self._measurer)

    def _has_drifted(self, shot: Shot) -> bool:
        """Whether the subject changes shape faster than the flow can follow."""
        settings, rested = self._config.prior, shot.time - shot.looked_at > _LOOK_GAP
        return shot.drift > settings.drift and rested and settings.second_looks > 0


def _stray_motion(shot: Shot) -> float:
    """The share of the frame that surely moves but is not salient."""
    stray = (shot.motion > SURE_MOTION) & (shot.saliency < 0.5)
    return int(np.count_nonzero(stray)) / stray.size
