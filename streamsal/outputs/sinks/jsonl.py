"""JSON Lines."""

import json

from streamsal.media.frame import Frame
from streamsal.outputs.records import RecordSink
from streamsal.results import Result


class JsonLines(RecordSink):
    def write(self, frame: Frame, result: Result) -> None:
        result.latency_ms = frame.age_ms
        super().write(frame, result)

    def record(self, frame: Frame, result: Result) -> bytes:
        return json.dumps(result.to_dict()).encode() + b"\n"


open_sink = JsonLines
