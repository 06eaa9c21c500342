"""What the detector asks of a method."""

from collections.abc import Mapping
from typing import Protocol

from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.shot import Shot


class Method(Protocol):
    """Holds settings only. All that it knows of earlier frames is in the shot."""

    @property
    def weights(self) -> Mapping[str, float]:
        """Of the cues that it keeps maps of, by name."""

    def fuse(self, frame: MeasuredFrame, shot: Shot) -> None:
        """Sets `shot.saliency` and `shot.looked`."""

    def extract(self, frame: MeasuredFrame, shot: Shot) -> None:
        """Sets `shot.labels`: grown afresh after a look, and otherwise carried."""
