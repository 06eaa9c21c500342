"""One source as the preview knows it. Its stream posts frames, and viewers look and steer."""

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from streamsal.config import Focus
from streamsal.core.geometry import Size
from streamsal.core.zones import parse_box
from streamsal.errors import StreamsalError, UsageError
from streamsal.media.frame import Frame
from streamsal.media.read.request import name_of
from streamsal.results import Result

if TYPE_CHECKING:
    from streamsal.pipeline.job import Job
    from streamsal.pipeline.stream import Stream

ZONE_KINDS = ("ignore", "protect")


class Feed:
    def __init__(self, job: "Job", announce: Callable[[], None]) -> None:
        self.source, self.given = job.source, job.config
        self.config = job.config  # with the zones that viewers have drawn
        self._name, self._views = job.label or name_of(job.source), job.outputs.views
        self.latest: tuple[Frame, Result] | None = None
        self.state, self.edited = "opening", False
        self._announce = announce
        self._stream: Stream | None = None
        self._figures: dict[str, Any] = {}
        self._error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("finished", "failed")

    def begin(self, stream: "Stream") -> None:
        self._stream, self.edited, self._error = stream, False, None
        self.state = "live" if stream.facts.live else "playing"

    def post(self, done: tuple[Frame, Result]) -> None:
        """All that a frame costs its stream. Nothing is drawn until a viewer asks."""
        self.latest = done
        self._announce()

    def end(self, error: BaseException | None = None) -> None:
        self._tally()
        self._stream = None
        if isinstance(error, Exception):
            known = isinstance(error, StreamsalError)
            reason = str(error) if known else type(error).__name__
            self._error = reason.removeprefix(f"{name_of(self.source)}: ")
        self.state = "failed" if self._error else "finished"

    def follow(self, x: float, y: float, result: Result) -> None:
        """`x` and `y` are fractions of the frame."""
        if not (stream := self._stream):
            raise UsageError("this source has ended")
        stream.follow(x * result.width, y * result.height, result)

    def edit_zone(self, kind: str, box: str, wanted: bool) -> None:
        """Adds or removes a zone, or raises `UsageError` and changes nothing."""
        if not self.latest:
            raise UsageError("there is no picture yet")
        size = self.latest[1].size
        zones = [zone for zone in getattr(self.config.focus, kind) if zone != box]
        if wanted:
            parse_box(box).check(size)
            zones.append(box)
        config = self.config.with_values({f"focus.{kind}": zones})
        ignore, protect = (_in_percent(getattr(config.focus, kind), size) for kind in ZONE_KINDS)
        if stream := self._stream:
            stream.set_zones(ignore, protect)
        self.config, self.edited = config, True

    def describe(self) -> dict[str, Any]:
        """What the page shows beside the picture."""
        self._tally()
        latest, focus = self.latest, self.config.focus
        zones = [(kind, box) for kind in ZONE_KINDS for box in getattr(focus, kind)]
        lead = latest[1].objects[0] if latest and latest[1].followed and latest[1].objects else None
        return self._figures | {
            "name": self._name,
            "state": self.state,
            "error": self._error,
            "views": self._views,
            "following": lead and lead.id,
            "zones": [
                {"kind": kind, "box": box, "edges": _edges(box, latest[1].size)}
                for kind, box in zones
                if latest
            ],
            "options": shlex.join(word for kind, box in zones for word in (f"--{kind}", box)),
            "toml": _as_toml(focus),
        }

    def _tally(self) -> None:
        if stream := self._stream:
            stats = stream.stats
            outputs = [asdict(output) for output in stats.outputs]
            self._figures = {"frames": stats.frames, "dropped": stats.dropped, "outputs": outputs}


def _edges(box: str, size: Size) -> list[float]:
    return [min(edge, 1) for edge in parse_box(box).fractions(size)]


def _in_percent(boxes: Sequence[str], size: Size) -> list[str]:
    """A box in pixels would end the run if the frame shrank before the detector checked it."""
    edges = [_edges(box, size) for box in boxes]
    return [
        ",".join(f"{100 * edge:.12f}%" for edge in (left, top, right, bottom))
        for left, top, right, bottom in edges
        if right > left and bottom > top
    ]


def _as_toml(focus: Focus) -> str:
    lines = (f"{kind} = {json.dumps(getattr(focus, kind))}\n" for kind in ZONE_KINDS)
    return "[focus]\n" + "".join(lines)
