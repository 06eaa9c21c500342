"""The live view as a web page. Only a run that asks for one imports the server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from streamsal.core.host import load_opencv
from streamsal.outputs.request import Outputs


@contextmanager
def previewing(outputs: Outputs) -> Iterator[Outputs]:
    """`outputs` with an open preview in place of any `[HOST:]PORT`. Its address is printed."""
    if not isinstance(outputs.preview, int | str):
        yield outputs
        return
    load_opencv()
    from streamsal.preview.server import Preview

    with Preview(outputs.preview) as preview:
        aside = " (from elsewhere, use this machine's address)" * preview.everywhere
        print(f"Preview: {preview.address}{aside}", file=sys.stderr, flush=True)
        yield replace(outputs, preview=preview)
