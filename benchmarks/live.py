"""Live sources: latency, four cameras on two cores, and a soak with repeated faults.

Needs cc, ffmpeg and mediamtx, and for the latency a display (Xvfb will do).
"""

import os
import re
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import numpy as np
import psutil
from common import ffmpeg, heading, row, run_parts
from footage import demo_images, read_lines, write_video
from programs import RtspServer, eventually, has_lines, preview_address, run, running, with_camera
from viewers import Client

import streamsal

CLIP = "clips/man_and_dog_720p_audio_cuts.mp4"
CYCLE_SECONDS = 30


@contextmanager
def watched(address, sources, width):
    """A viewer that asks for every picture, as the page does. A browser would take the cores."""
    stop, pictures = threading.Event(), []

    def watch():
        with Client(address) as client, suppress(AssertionError, ConnectionError):  # at the end
            eventually(lambda: len(client.receive("TEXT")["sources"]) == sources)
            wanted = range(sources)
            while not stop.is_set():
                for source in wanted:
                    client.send({"do": "show", "source": source, "views": ["box"], "width": width})
                pictures.append(client.receive("BINARY")[0])
                wanted = pictures[-1:]

    thread = threading.Thread(target=watch)
    thread.start()
    yield
    stop.set()
    thread.join()
    assert len(set(pictures)) == sources


def dropped(*runs, since=0):
    """The share of frames that have no line, in the worst of the runs."""
    numbers = [[line["frame"] for line in lines if line["time"] >= since] for lines in runs]
    return f"{max(1 - len(n) / (n[-1] + 1 - (n[0] if since else 0)) for n in numbers):.1%}"


def percentiles(latencies):
    return [f"{figure:.1f}" for figure in np.percentile(latencies, [50, 95])]


def latency(given):
    """From the camera's own time of capture."""
    camera = with_camera(given.data / CLIP, "1280x720")
    recording = "--camera", 0, "--duration", given.seconds, "--jsonl", "out.jsonl", "--overwrite"
    heading("720p30 camera to", "Dropped", "Median latency, ms", "p95 latency, ms")
    summary = run(*recording, "--show", before=camera).stderr
    figures = re.search(r"window: median (\S+) ms, p95 (\S+) ms", summary).groups()
    row("the window", dropped(read_lines("out.jsonl")), *figures)
    slow = "--encode", "slow.mp4", "--codec", "hevc", "--encoder-preset", "medium"
    for name, more in {"JSON Lines": (), "JSON Lines, beside an encoder too slow": slow}.items():
        run(*recording, *more, before=camera)
        lines = read_lines("out.jsonl")
        row(name, dropped(lines), *percentiles([line["latency_ms"] for line in lines]))
    # Only Python is told when an encoded frame was written, so here a file stands for the camera.
    outputs = streamsal.Outputs(encode="recording.mkv")
    playing = {"outputs": outputs, "live": True, "duration": given.seconds}
    with streamsal.stream(given.data / CLIP, **playing) as results:
        ages = [age for _ in results if (age := results.stats.outputs[0].latency_ms)]
    stats = results.stats
    lost = (stats.dropped + stats.outputs[0].dropped) / (stats.frames + stats.dropped)
    row("an H.264 recording", f"{lost:.1%}", *percentiles(ages))


def cameras(given):
    """The server, the publishers and the viewer share the two cores. Each connection opens with a
    burst of stale frames, which are dropped by design, so the share after 3 s is given too."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    like_a_camera = "-an", "-r", 15, "-preset", "veryfast", "-bf", 0, "-g", 30, "-b:v", "2M"
    ffmpeg("-i", given.data / CLIP, "-t", given.seconds, *like_a_camera, "camera.mp4")
    preview, encode = ("--preview", 0), ("--encode", "four/{stem}.mkv")
    outputs = {"JSON Lines": (), "and a viewer": preview, "and recordings": preview + encode}
    outputs["and quicker recordings"] = (*preview, *encode, "--encoder-preset", "ultrafast")
    figures = "Dropped by the worst", "After 3 s", "p95 latency, ms", "Cores", "Memory, MB"
    heading("Four 720p15 cameras to", *figures)
    with RtspServer(Path.cwd()) as server:
        for number in range(4):
            server.publish("camera.mp4", f"live/{number}")
        sources = [f"rtsp://{server.rtsp}/live/{number}" for number in range(4)]
        shared = "--jsonl", "four/{stem}.jsonl", "--duration", given.seconds, "--overwrite"
        for name, more in outputs.items():
            with (
                running(*sources, *shared, *more) as process,
                watched(preview_address(process), 4, 640) if more else nullcontext(),
            ):
                usage, samples = psutil.Process(process.pid), []
                while process.poll() is None:
                    samples.append((usage.cpu_percent(1) / 100, usage.memory_info().rss))
                assert process.returncode == 0, process.stderr.read()
            runs = [read_lines(path) for path in Path("four").glob("*.jsonl")]
            _, p95 = percentiles([line["latency_ms"] for lines in runs for line in lines])
            cores, memory = np.median(samples, axis=0)
            drops = dropped(*runs), dropped(*runs, since=3)
            row(name, *drops, p95, f"{cores:.2f}", round(memory / 2**20))


def soak(given):
    """Records in segments, publishes and is watched. In each cycle the camera is killed, or frozen
    first; the server that we publish to is killed; and a viewer and a stalled one come and go."""
    clip = write_video("clip.mp4", demo_images(), audio=["aac"], options={"g": "25", "crf": "26"})
    os.mkdir("receiver")
    heading("Second", "Frames", "Segments", "Publishing", "Memory, MB", "Threads", "Descriptors")
    with RtspServer(Path.cwd()) as server, RtspServer(Path.cwd() / "receiver") as receiver:
        publisher = server.publish(clip, "open")
        outputs = ["--jsonl", "soak.jsonl", "--encode", "soak/{time}.mkv", "--segment", 10]
        outputs += ["-o", f"rtsp://{receiver.rtsp}/live/out", "--preview", 0]
        with running(f"rtsp://{server.rtsp}/open", *outputs) as process:
            address = preview_address(process)
            threading.Thread(target=process.stderr.read, daemon=True).start()  # lest it fill
            eventually(has_lines("soak.jsonl", 1))
            usage, start = psutil.Process(process.pid), time.monotonic()
            for cycle in range(1, max(round(given.soak_seconds / CYCLE_SECONDS), 1) + 1):
                with watched(address, 1, 1280), Client(address):
                    if cycle % 2:
                        psutil.Process(publisher.pid).suspend()
                        time.sleep(6)
                    publisher.kill()
                    time.sleep(2)
                    publisher = server.publish(clip, "open")
                    time.sleep(5)
                    receiver.kill()
                    time.sleep(3)
                    receiver.__enter__()
                    time.sleep(max(start + cycle * CYCLE_SECONDS - time.monotonic(), 0))
                    done = len(read_lines("soak.jsonl")), len(os.listdir("soak"))
                    held = usage.memory_info().rss // 2**20, usage.num_threads(), usage.num_fds()
                    row(cycle * CYCLE_SECONDS, *done, bool(receiver.publications()), *held)


if __name__ == "__main__":
    run_parts(__doc__, latency, cameras, soak, seconds=30, soak_seconds=600)
