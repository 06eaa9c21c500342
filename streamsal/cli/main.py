"""The entry point: signals, errors and the exit status."""

import gc
import io
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from typing import NoReturn

from streamsal.cli.options import parse
from streamsal.errors import StreamsalError, UsageError
from streamsal.media.addresses import scrubbed, shown

_CLOSED_PIPE = 128 + 13


class Signalled(BaseException):
    pass


def run() -> NoReturn:
    # NumPy's BLAS would start a thread for each core, and nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(10_000)  # Imports make many objects and no garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # TOML and JSON are UTF-8 in any locale.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _on_signal)
    status = main(sys.argv[1:])
    if status == _CLOSED_PIPE or any(t.name.startswith("streamsal") for t in threading.enumerate()):
        # The outputs are finished. Python would wait for a blocked read, or flush into the pipe.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # Python would spend a fifth of a second collecting Numba's objects on its way out.
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    try:
        options = parse(arguments)
        from streamsal.cli.commands import execute  # After parsing, to keep --help quick.
        from streamsal.cli.display import Display

        display, log = Display(options.quiet), logging.getLogger("streamsal")
        log.setLevel(logging.INFO)
        log.addHandler(display)
        try:
            status = execute(options, display)
        except Signalled:
            display.summarise_live()
            raise
        sys.stdout.flush()
        return status
    except StreamsalError as error:
        print(f"streamsal: {_without_secrets(str(error), arguments)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return _CLOSED_PIPE
    except Signalled as signalled:
        return 128 + signalled.args[0]


def _without_secrets(message: str, arguments: Sequence[str]) -> str:
    """An address in the wrong place is quoted by whichever check refuses it."""
    for argument in arguments:
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        if value and shown(value) != value:
            message = message.replace(repr(value), shown(value)).replace(value, shown(value))
    return scrubbed(message)


def _on_signal(number: int, _: object) -> None:
    # `timeout` and some terminals send a signal twice at once, and the second must not cut the
    # finishing short. One that comes later is the user insisting.
    first = time.monotonic()

    def insist(again: int, _: object) -> None:
        if time.monotonic() - first > 1:
            os._exit(128 + again)

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, insist)
    raise Signalled(number)
