"""JSON Lines."""

import json

from streamsal.outputs.records import RecordSink
from streamsal.results import Result


class JsonLines(RecordSink):
    def record(self, result: Result) -> bytes:
        return json.dumps(result.to_dict()).encode() + b"\n"


open_sink = JsonLines
