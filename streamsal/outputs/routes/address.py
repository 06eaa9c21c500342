"""Publishing to an address, which is reopened when it fails."""

import logging
import time
from contextlib import suppress
from fractions import Fraction

import av

from streamsal.errors import cause
from streamsal.media.addresses import scrubbed
from streamsal.media.frame import Frame
from streamsal.media.pace import Pace
from streamsal.media.write.muxer import Outlet
from streamsal.outputs.destinations import Destination
from streamsal.outputs.routes.route import Rendering, Route, VideoFormat
from streamsal.outputs.sink import Context, Link
from streamsal.outputs.status import OutputStats

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 4.0  # seconds between attempts
_STEADY = 10.0  # Seconds. A connection that fails sooner does not shorten the waits.
log = logging.getLogger(__name__)


class Publication(Route):
    def __init__(self, destination: Destination, context: Context, stats: OutputStats) -> None:
        super().__init__(destination, context, stats)
        # Viewers at an address expect a file at the speed at which it plays.
        self._pace = None if context.facts.live else Pace(context.stop.wait)
        self._link: Link | None = None
        self._wait, self._due, self._opened_at = _FIRST_WAIT, 0.0, 0.0
        # An address that has never answered is most likely wrong. It is waited for only where a
        # live run goes on anyway.
        outputs = context.outputs
        self._retries = context.facts.live and (outputs.watched or len(outputs.destinations()) > 1)

    def write(self, frame: Frame, form: VideoFormat, rendered: Rendering) -> None:
        if self._pace:
            self._pace.until(frame.time)
        if self._muxer or time.monotonic() >= self._due:
            try:
                if not self._muxer:
                    self._connect(frame, form)
                return super().write(frame, form, rendered)
            except (OSError, av.FFmpegError) as error:
                self._hang_up()
                if not self._retries or self._context.stop.is_set():
                    raise
                self._back_off(scrubbed(cause(error)))
        self._stats.dropped += 1

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._hang_up()
        if self._stats.state == "reconnecting":
            raise OSError(self._stats.error)

    def _connect(self, frame: Frame, form: VideoFormat) -> None:
        stats, self._opened_at = self._stats, time.monotonic()
        self._link, again = self._context.new_link(), stats.state == "reconnecting"
        outlet = Outlet(self._destination.target, self._link.call)
        self._open(outlet, form, frame.stamp if again else Fraction(0))
        if again:
            log.info("%s is back.", stats.name)
        stats.state, stats.error, self._retries = "writing", None, True

    def _back_off(self, why: str) -> None:
        stats, now = self._stats, time.monotonic()
        if stats.state != "reconnecting":
            log.warning("%s: %s. Reconnecting.", stats.name, why)
        if stats.state == "writing" and now - self._opened_at > _STEADY:
            self._wait = _FIRST_WAIT
        stats.state, stats.error = "reconnecting", why
        self._due, self._wait = now + self._wait, min(2 * self._wait, _LONGEST_WAIT)

    def _hang_up(self) -> None:
        muxer, link, self._muxer, self._link = self._muxer, self._link, None, None
        if muxer:
            with suppress(OSError, av.FFmpegError):
                muxer.abandon()
        if link:
            link.close()
