"""A keyframe takes several times as long as another frame, and would make a live picture stutter.

So it is first tracked like any other, and analysed afresh in the wait for the next.
"""

from dataclasses import replace

from streamsal.analysis.prepare.frames import PreparedFrame

_LONGEST_GAP = 0.06  # seconds; a slower source would wait too long for the news


def postponed(frame: PreparedFrame) -> tuple[PreparedFrame, PreparedFrame | None]:
    """What to analyse for this frame's result, and what, if anything, once that is handed on."""
    nothing_to_track = frame.new_shot or frame.guidance.renewed
    if not frame.keyframe or nothing_to_track or frame.gap > _LONGEST_GAP:
        return frame, None
    # By the second pass, everything has been moved to this frame already.
    return replace(frame, keyframe=False), replace(frame, previous_grey=frame.grey)
