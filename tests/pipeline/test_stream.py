import gc
import threading
import time
import weakref
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
from footage import DEMO, click_time, demo_images, read_images, read_lines, write_video

import streamsal
from streamsal import Outputs
from streamsal.media.read.media import Media
from streamsal.outputs.sinks.jsonl import JsonLines


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive(), thread.name


def test_any_number_of_workers_gives_the_same_lines():
    for workers in 1, 2, 7:
        streamsal.process(DEMO, outputs=Outputs(jsonl=f"{workers}.jsonl"), workers=workers)
    assert (
        Path("1.jsonl").read_bytes() == Path("2.jsonl").read_bytes() == Path("7.jsonl").read_bytes()
    )
    assert [line["frame"] for line in read_lines("1.jsonl")] == list(range(325))


@pytest.mark.parametrize("preset", ["default", "papers"])
def test_the_pipeline_equals_a_plain_loop(preset):
    images = [image[:270, :480].copy() for image in demo_images()[85:115]]
    config = streamsal.Config.preset(preset)
    detector = streamsal.Detector(config)
    looped = [detector.update(image, n / 25).to_dict() for n, image in enumerate(images)]
    source = write_video("in.mkv", images, codec="ffv1", layout="bgr0")
    assert [result.to_dict() for result in streamsal.stream(source, config)] == looped


def test_break_finishes_the_outputs():
    with streamsal.stream(DEMO, outputs=Outputs(overlay="o.mp4", jsonl="o.jsonl")) as results:
        for result in results:
            if result.frame == 5:
                break
    assert 5 < len(read_images("o.partial.mp4")) == len(read_lines("o.partial.jsonl")) < 200


def test_break_without_a_with_block_stops_too():
    for _ in streamsal.stream(DEMO, outputs=Outputs(overlay="o.mp4")):
        break
    assert read_images("o.partial.mp4")


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    "stage",
    [
        "media.read.media.Media._frame",
        "analysis.measure.Measurer.measure",
        "analysis.detector.Detector.conclude",
        "outputs.sinks.jsonl.JsonLines.record",
    ],
)
def test_an_error_in_any_stage_reaches_the_caller(stage, live, monkeypatch):
    def fail(*_):
        raise ZeroDivisionError

    outputs = Outputs(overlay="o.mp4", jsonl="o.jsonl")
    with (
        pytest.raises(ZeroDivisionError),
        streamsal.stream(DEMO, None, outputs, live=live) as results,
    ):
        for result in results:
            if result.frame >= 3:
                monkeypatch.setattr(f"streamsal.{stage}", fail)
    assert read_images("o.mp4" if live else "o.partial.mp4")


def test_a_slow_output_drops_only_its_own_frames(clip, monkeypatch):
    record = JsonLines.record
    monkeypatch.setattr(JsonLines, "record", lambda *given: time.sleep(0.2) or record(*given))
    stats = streamsal.process(clip, outputs=Outputs(jsonl="o.jsonl", encode="o.mkv"), live=True)
    numbers = [line["frame"] for line in read_lines("o.jsonl")]
    assert stats.dropped + stats.outputs[1].dropped == 25 - len(numbers) > 5
    assert len(read_images("o.mkv")) == stats.frames
    assert numbers[-1] == 24 and np.diff(numbers).min() > 0
    assert click_time("o.mkv") == pytest.approx(0.5, abs=0.03)


def test_frames_are_freed_without_the_cyclic_collector(clip):
    gc.disable()
    try:
        earlier = [weakref.ref(result) for result in streamsal.stream(clip)]
        assert sum(result() is not None for result in earlier) <= 2
    finally:
        gc.enable()


def test_tracks_leave_no_container_to_the_cyclic_collector(clip):
    def containers():
        return sum(type(each) is av.container.OutputContainer for each in gc.get_objects())

    gc.collect()
    before = containers()
    gc.disable()
    try:
        with closing(Media(Path(clip), with_tracks=True, with_loudness=True).frames()) as frames:
            assert any(frame.loudness for frame in frames) and containers() > before
        del frames
        assert containers() == before
    finally:
        gc.enable()


def test_lines_are_the_same_whether_or_not_the_pixels_are_kept():
    streamsal.process(DEMO, outputs=Outputs(jsonl="o.jsonl", reframe="9:16"), duration=2)
    kept = streamsal.stream(DEMO, outputs=Outputs(reframe="9:16"), duration=2)
    assert [result.to_dict() for result in kept if result.image.any()] == read_lines("o.jsonl")
