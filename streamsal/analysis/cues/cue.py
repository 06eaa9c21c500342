"""What a cue is."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map


class Stage(Enum):
    """When a cue is measured. Within a frame, stages run in this order."""

    FRAME = auto()  # on every frame
    FLOW = auto()  # on every frame but those in which next to nothing has moved
    KEYFRAME = auto()
    LOOK = auto()  # on keyframes, and between them when the carried outline drifts
    POSTERIOR = auto()  # on every frame, once the others are known


@dataclass(frozen=True)
class Cue:
    """A map of evidence for saliency. Its weight is the setting `fusion.NAME`."""

    name: str
    stage: Stage
    measure: Callable[[MeasuredFrame, Shot, Measurer], Map | float]  # on the grid, or a constant
    carried: bool = False  # whether it follows the flow until it is next measured
