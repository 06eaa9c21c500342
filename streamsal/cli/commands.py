"""What the command does, once its options are read."""

import json
import sys
import time
from argparse import Namespace
from dataclasses import replace

from streamsal.batches.library import is_batch, plan_jobs
from streamsal.batches.run import batch
from streamsal.cli.display import Display
from streamsal.cli.options import config_from, outputs_from
from streamsal.config import Config, describe
from streamsal.core.host import bundled, load_opencv, window_problem
from streamsal.errors import UsageError
from streamsal.media.read.request import Camera, Target, as_target, name_of
from streamsal.outputs.request import KINDS
from streamsal.pipeline.job import Job, check_count


def execute(options: Namespace, display: Display) -> int:
    config = config_from(options)
    if options.list_settings:
        print(settings_as_toml(config), end="")
        return 0
    if options.list_cameras:
        return _list_cameras(display)
    sources = _sources(options)
    several = is_batch(sources) or bool(options.cluster)
    if not options.show and all(getattr(options, kind) is None for kind in KINDS):
        options.show = options.show is None and not several and not _no_window(display)
        options.jsonl = None if options.show else "-"
    job = Job("-", config, outputs_from(options), options.workers, options.live, options.duration)
    check_count("jobs", options.jobs)
    # A bar would be torn by JSON Lines that scroll past on the same terminal.
    with display.progress(wanted=not (job.outputs.jsonl == "-" and sys.stdout.isatty())):
        return (_run_batch if several else _run_one)(sources, job, options, display)


def settings_as_toml(config: Config) -> str:
    lines, section = [], ""
    for key, value, declared in config.settings():
        if not key.startswith(f"{section}."):
            section = key.split(".")[0]
            lines += ["", f"[{section}]"]
        limits = "" if isinstance(value, bool | str) else f" ({describe(declared)})"
        lines.append(f"# {declared.metadata['meaning']}{limits}")
        lines.append(f"{declared.name} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines[1:]) + "\n"


def _no_window(display: Display) -> bool:
    load_opencv()
    if problem := window_problem():
        display.note(f"No window, so JSON Lines go to standard output: {problem}.")
    return bool(problem)


def _sources(options: Namespace) -> list[Target]:
    sources = [as_target(source) for source in options.sources]
    if options.demo:
        sources.append(bundled("samples/demo.mp4"))
    for device in options.camera or ():
        sources.append(Camera(int(device) if device.removeprefix("-").isdecimal() else device))
    if not sources:
        raise UsageError("name a source, or try --demo or --camera 0 (see --help)")
    mode = {"size": options.camera_size, "fps": options.camera_fps}
    if any(mode.values()) and not any(isinstance(source, Camera) for source in sources):
        raise UsageError("--camera-size and --camera-fps need --camera")
    return [replace(source, **mode) if isinstance(source, Camera) else source for source in sources]


def _list_cameras(display: Display) -> int:
    load_opencv()
    from streamsal.media.read.camera import list_cameras

    if cameras := list_cameras():
        print(*cameras, sep="\n")
    else:
        display.say("No camera found.")
    return 0


def _run_one(sources: list[Target], model: Job, options: Namespace, display: Display) -> int:
    jobs = plan_jobs(sources, model, options.skip_existing).jobs
    if not jobs:
        display.note(f"{name_of(sources[0])}: skipped, as its outputs exist")
        return 0
    load_opencv()
    from streamsal.pipeline.playback import play  # Here, as loading Numba takes a while.

    stats = play(replace(jobs[0], label=None), display.watch_stream)
    display.summarise("demo" if options.demo else name_of(sources[0]), stats)
    if options.stats:
        display.tabulate([stats])
    return 0


def _run_batch(sources: list[Target], model: Job, options: Namespace, display: Display) -> int:
    started = time.monotonic()
    shared = ("jobs", "cluster", "skip_existing", "workers", "live", "duration")
    choices = {name: getattr(options, name) for name in shared}
    report = batch(sources, model.config, model.outputs, progress=display.watch_batch, **choices)
    display.summarise_batch(report, time.monotonic() - started)
    if options.stats:
        display.tabulate([outcome.stats for outcome in report.outcomes if outcome.stats])
    return 1 if report.failures else 0
