"""The default: the sum of the cues, under a prior that the network refreshes and flow carries."""

import numpy as np

from streamsal.analysis.cues import CUES
from streamsal.analysis.cues.cue import Stage
from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry
from streamsal.analysis.labels import reclaim
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.people import separate_people
from streamsal.analysis.pixels.odds import probability
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.grow import salient_objects
from streamsal.analysis.regions.segment import split
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map

_LOOK_GAP = 0.06  # seconds; at least this long between looks
_STEADY_DRIFT = 5.0  # Lab units
_STEADY_CHANGE = 0.1  # of the subjects' area
_CLEAR = 1.0  # log-odds
_SPARE_OBJECTS = 3  # The tracker may prefer an object that it knows to a heavier one.


class LearnedMethod:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer, self._config = measurer, measurer.config
        fusion = self._config.photo_fusion if measurer.photo else self._config.fusion
        self.weights = {cue.name: getattr(fusion, cue.name) for cue in CUES}
        self._cues = {stage: [cue for cue in CUES if cue.stage is stage] for stage in Stage}
        self._carried = np.flatnonzero([cue.carried for cue in CUES])

    def fuse(self, frame: MeasuredFrame, shot: Shot) -> None:
        settings, drift = self._config.prior, 0.0
        if not (frame.prepared.new_shot or frame.prepared.resting):
            drift = shot.anchor.carry(shot.origins, frame.lab, shot.cues.stack, self._carried)
        # A subject that changes shape faster than the flow can follow gets an early look.
        # So does the place of one that has just vanished, as it may be passing behind something.
        wanted = drift > settings.drift or shot.tracker.has_lost(shot.time)
        early = wanted and not frame.prepared.resting and shot.time - shot.looked_at > _LOOK_GAP
        shot.looked = frame.prepared.keyframe or (early and settings.second_looks > 0)
        view = frame.keyframe and frame.keyframe.view
        shot.steady = bool(
            view and drift < _STEADY_DRIFT and _agree(shot.cues["network"], view.subject)
        )
        due = {
            Stage.FLOW: not frame.prepared.resting,
            Stage.KEYFRAME: frame.prepared.keyframe,
            Stage.LOOK: shot.looked,
        }
        for stage, cues in self._cues.items():
            for cue in cues if due.get(stage, True) else ():
                shot.cues[cue.name] = cue.measure(frame, shot, self._measurer)
        shot.saliency = probability(shot.cues.odds())

    def extract(self, frame: MeasuredFrame, shot: Shot) -> None:
        salient, grow = shot.saliency > 0.5, self._config.regions.grow
        if not shot.looked:
            shot.labels = reclaim(carry(shot.anchor.labels, shot.origins), salient)
            return
        regions = frame.keyframe.graph.labels if frame.keyframe else shot.regions()()
        # A region may leak across an outline with no change of colour; saliency cuts it there.
        pieces = RegionGraph(split(regions, salient))
        most = self._config.objects.max_count + _SPARE_OBJECTS
        shot.labels = pieces.number(
            salient_objects(pieces, pieces.means(shot.saliency), most, grow)
        )
        if grow:
            separate_people(shot, regions, frame.lab)
        maps, shot.looked_at = shot.cues.stack[self._carried], shot.time
        shot.drop_anchor(Anchor(frame.lab, shot.labels, regions, maps, salient), frame)


def _agree(before: Map, now: Map) -> bool:
    """Whether two maps of log-odds clearly contradict each other in only a few cells."""
    lower, higher = np.minimum(before, now), np.maximum(before, now)
    disputed = np.count_nonzero((lower < -_CLEAR) & (higher > _CLEAR))
    return bool(disputed <= _STEADY_CHANGE * np.count_nonzero(higher > 0))
