"""Finds what matters in live or recorded video.

Names load on first use, so that `--help` and a batch's parent process start without Numba.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# onnxruntime reports to Microsoft unless this is set when it loads. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from streamsal.analysis.detector import Detector as Detector
    from streamsal.api import detect as detect
    from streamsal.api import process as process
    from streamsal.api import stream as stream
    from streamsal.batches.report import Report as Report
    from streamsal.batches.run import batch as batch
    from streamsal.config import Config as Config
    from streamsal.errors import DamagedSourceError as DamagedSourceError
    from streamsal.errors import OutputError as OutputError
    from streamsal.errors import SourceError as SourceError
    from streamsal.errors import StreamsalError as StreamsalError
    from streamsal.errors import UsageError as UsageError
    from streamsal.media.read.request import Camera as Camera
    from streamsal.outputs.request import Outputs as Outputs
    from streamsal.pipeline.stats import Stats as Stats
    from streamsal.pipeline.stream import Stream as Stream
    from streamsal.preview.server import Preview as Preview
    from streamsal.results import Face as Face
    from streamsal.results import Panel as Panel
    from streamsal.results import Result as Result
    from streamsal.results import SalientObject as SalientObject
    from streamsal.results import Text as Text
    from streamsal.roi.qpmap import qp_map as qp_map
    from streamsal.roi.sidedata import attach_roi as attach_roi

_HOMES = {
    "config": ["Config"],
    "analysis.detector": ["Detector"],
    "errors": ["DamagedSourceError", "OutputError", "SourceError", "StreamsalError", "UsageError"],
    "outputs.request": ["Outputs"],
    "preview.server": ["Preview"],
    "api": ["detect", "process", "stream"],
    "batches.run": ["batch"],
    "batches.report": ["Report"],
    "pipeline.stats": ["Stats"],
    "pipeline.stream": ["Stream"],
    "results": ["Face", "Panel", "Result", "SalientObject", "Text"],
    "roi.qpmap": ["qp_map"],
    "roi.sidedata": ["attach_roi"],
    "media.read.request": ["Camera"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def _load(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            if module not in ("config", "errors"):
                import_module("streamsal.core.host").load_opencv()
            globals()[name] = getattr(import_module(f"streamsal.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'streamsal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # Type checkers would accept any misspelt name.
    __getattr__ = _load
