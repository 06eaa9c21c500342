"""Which layout is on. It changes within a shot only for a clear gain."""

from collections.abc import Sequence

from streamsal.reframe.evidence import Beat
from streamsal.reframe.layouts import Layout, Order, adjusted, candidates
from streamsal.reframe.subtitles import Band, band_for

_RETHINK = 4  # beats between looks at the other layouts
_SOON = 5  # beats
_DWELL = 4.0  # seconds for which a layout stays, unless it fails badly
_SETTLE = 2.0  # seconds before a stack's panels may move again
# Gains are in worth, of which a perfect layout has 1.
_BETTER, _URGENT = 0.25, 0.7  # the gains for which it is changed after that, and before
_REARRANGED = 2.5  # times those, to regroup the people of a stack
_ADJUSTED = 0.1  # the gain for which a stack's panels move with their people
_SAME_AS_BEFORE = 0.15  # for the last shot's layout, which slides, above all, should keep


class Chooser:
    def __init__(self, order: Order) -> None:
        self._order = order
        self.band: Band | None = None
        self._layout: Layout | None = None
        self._before: Layout | None = None
        self._chosen_at, self._count = 0.0, 0

    def begin_shot(self) -> None:
        """Only the subtitles' band lasts across a cut, and a liking for the last layout."""
        self._before, self._layout = self._layout, None

    def choose(self, beats: Sequence[Beat], ending: bool = False, news: bool = False) -> Layout:
        """`beats` are the present one, and then those that say most of what is to come.

        A shot that is `ending` keeps its layout. `news` asks for a rethink at once.
        """
        if self._order.lifts_subtitles(beats[0].active):
            self.band = band_for(beats, self.band)
        self._count += 1
        if not self._layout or not self._layout.suits(self.band):
            best = self._first(beats)
        elif ending or self._order.kind in ("crop", "fit") or (self._count % _RETHINK and not news):
            return self._layout
        else:
            best = self._adjusted(self._layout, beats) or self._next(self._layout, beats)
        if best is not self._layout:
            self._layout, self._chosen_at = best, beats[0].time
        return best

    def _first(self, beats: Sequence[Beat]) -> Layout:
        return max(
            candidates(self._order, beats, self.band),
            key=lambda layout: layout.worth(beats) + _SAME_AS_BEFORE * (layout == self._before),
        )

    def _adjusted(self, present: Layout, beats: Sequence[Beat]) -> Layout | None:
        if beats[0].time - self._chosen_at < _SETTLE:
            return None
        # Someone who has only just moved has no settled place in the longer run.
        for evidence in beats, beats[:_SOON]:
            moved = adjusted(present, self._order, evidence, self.band)
            if moved and moved.worth(evidence) - present.worth(evidence) > _ADJUSTED:
                return moved
        return None

    def _next(self, present: Layout, beats: Sequence[Beat]) -> Layout:
        needed = _BETTER if beats[0].time - self._chosen_at >= _DWELL else _URGENT
        owes_stack = self._order.kind == "stack" and not present.panels
        worth_now = present.worth(beats[:_SOON])
        if 1 - worth_now < needed and not owes_stack:
            return present  # Not even a perfect layout would gain enough.
        worths = {each: each.worth(beats) for each in candidates(self._order, beats, self.band)}
        best = max(worths, key=worths.__getitem__)
        if best == present:
            return present
        if owes_stack and best.panels:
            return best
        needed *= _REARRANGED if best.panels and present.panels else 1
        gain = worths[best] - present.worth(beats)
        gain_now = best.worth(beats[:_SOON]) - worth_now
        return best if gain >= needed / 2 and gain_now >= needed else present
