"""What the command does, once its options are read."""

import json
import sys
import time
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamsal.batches.library import is_batch, plan_jobs
from streamsal.batches.run import batch
from streamsal.cli.advice import check_sources, idle_options
from streamsal.cli.display import Display
from streamsal.cli.options import config_from, outputs_from
from streamsal.config import Config, describe
from streamsal.core.host import bundled, load_opencv, window_problem
from streamsal.errors import UsageError
from streamsal.media.read.request import (
    Camera,
    Target,
    as_target,
    is_photo,
    is_surely_live,
    name_of,
)
from streamsal.outputs.request import Outputs
from streamsal.pipeline.job import Job, check_count
from streamsal.preview import previewing

_IN_A_BROWSER = "To watch in a browser, add --preview 8080."
_DEMO_ADVICE = """
No window can open: {}. To see what was found:

  streamsal --demo --preview 8080    watch it in a browser
  streamsal --demo -o boxed.mp4      write it as a video
  streamsal --demo --jsonl -         print the boxes"""
_AFTER_LINES = "No window can open: {}. To see the boxes, add --preview 8080, or -o and a path."


def execute(options: Namespace, display: Display) -> int:
    config = config_from(options)
    if options.list_settings:
        print(settings_as_toml(config), end="")
        return 0
    if options.list_cameras:
        return _list_cameras(display)
    sources = _sources(options)
    outputs, advice = outputs_from(options), None
    has_output = bool(outputs.targets() or outputs.watched)
    check_sources(sources, has_output)
    if not has_output:
        outputs, advice = _with_default_output(outputs, sources, options, display)
    for warning in idle_options(options, outputs):
        display.say(warning, "yellow")
    job = Job(
        "-", config, outputs, options.workers, options.live, options.duration, start=options.start
    )
    check_count("jobs", options.jobs)
    # A bar would be torn by JSON Lines that scroll past on the same terminal.
    wanted = not (outputs.jsonl == "-" and sys.stdout.isatty())
    with previewing(outputs) as shared, display.progress(wanted):
        run = _run_batch if _is_several(sources, options) else _run_one
        status = run(sources, replace(job, outputs=shared), options, display)
    if advice:
        display.say(advice)
    return status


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


def _with_default_output(
    outputs: Outputs, sources: list[Target], options: Namespace, display: Display
) -> tuple[Outputs, str | None]:
    """A window if one can open, or else JSON Lines; and anything to say after the run."""
    lines, is_live = replace(outputs, jsonl="-"), options.live or any(map(is_surely_live, sources))
    if options.show is False:
        return lines, None
    if _is_several(sources, options):
        if is_live:
            display.note(f"JSON Lines go to standard output. {_IN_A_BROWSER}")
        return lines, None
    load_opencv()
    if not (problem := window_problem()):
        return replace(outputs, show=True), None
    if sys.stdout.isatty() and options.demo:
        return outputs, _DEMO_ADVICE.format(problem)
    if sys.stdout.isatty() and not is_live:  # Said first, it would scroll out of sight.
        return lines, None if options.quiet else _AFTER_LINES.format(problem)
    display.note(f"No window, so JSON Lines go to standard output: {problem}. {_IN_A_BROWSER}")
    return lines, None


def _is_several(sources: list[Target], options: Namespace) -> bool:
    return is_batch(sources) or bool(options.cluster)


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
    from streamsal.pipeline.playback import play, replay  # Here, as loading Numba takes a while.

    job, name = replace(jobs[0], label=None), "demo" if options.demo else name_of(sources[0])
    watch = partial(display.watch_stream, name)
    stats = play(job, watch)
    display.summarise(name, stats)
    if options.stats:
        display.tabulate([stats])
    if _stays_up(job):
        display.note("The preview stays up, and plays this again for a viewer. Ctrl-C ends it.")
        replay(job, watch)
    return 0


def _stays_up(job: Job) -> bool:
    """A file that is only previewed may be over before a person has opened the page."""
    outputs = job.outputs
    only_previewed = outputs.preview is not None and not outputs.show and not outputs.targets()
    is_file = isinstance(job.source, Path) and job.source.is_file()
    return only_previewed and is_file and (sys.stderr.isatty() or is_photo(job.source))


def _run_batch(sources: list[Target], model: Job, options: Namespace, display: Display) -> int:
    started = time.monotonic()
    shared = ("jobs", "cluster", "skip_existing", "workers", "live", "duration", "start")
    choices = {name: getattr(options, name) for name in shared}
    report = batch(sources, model.config, model.outputs, progress=display.watch_batch, **choices)
    display.summarise_batch(report, time.monotonic() - started)
    if options.stats:
        display.tabulate([outcome.stats for outcome in report.outcomes if outcome.stats])
    return 1 if report.failures else 0
