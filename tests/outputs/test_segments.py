"""Recordings in segments, and HLS."""

import re
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import (
    DEMO,
    click_time,
    demo_images,
    keyframe_times,
    process,
    read_images,
    read_times,
    small_video,
    write_video,
)
from programs import eventually, ffmpeg

import streamsal
from streamsal import OutputError, Outputs, UsageError


def names(pattern="*"):
    return sorted(path.name for path in Path("out").glob(pattern))


def sound(*paths):
    packets = []
    for path in paths:
        with av.open(path) as container:
            packets += [bytes(packet) for packet in container.demux(audio=0) if packet.size]
    return packets


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Frame n has the level 3n, and sound lies up to a second behind it."""
    path = tmp_path_factory.mktemp("levels") / "in.mp4"
    video = "color=s=64x64:r=25:d=2.6,geq=20+3*N:128:128"
    ffmpeg(f"-f lavfi -i {video} -f lavfi -i anoisesrc=d=2.6 -frag_duration 900000", path)
    return path


def numbers(*paths):
    images = [image for path in paths for image in read_images(path)]
    return [round((image.mean() * 219 / 255 - 3.3) / 3) for image in images]


@pytest.mark.parametrize("preset", ["default", "papers"])
def test_no_frame_or_sound_is_lost_or_doubled_at_a_join(source, preset):
    outputs = Outputs(encode="out/a_{time}.mkv", segment=1, crf=5)
    [stats] = streamsal.process(source, streamsal.Config.preset(preset), outputs).outputs
    assert names() == ["a_00-00-00.mkv", "a_00-00-01.mkv", "a_00-00-02.mkv"]
    paths = [f"out/{name}" for name in names()]
    assert [len(read_times(path)) for path in paths[:2]] == [25, 25]
    assert numbers(*paths) == numbers(source) and sound(*paths) == sound(source)
    assert read_times(paths[1])[0] == 0 and len(sound(paths[1])) in (46, 47)
    assert stats.bytes == sum(Path(path).stat().st_size for path in paths)


@pytest.mark.parametrize(
    ("codec", "suffix"), [("h264", "mp4"), ("h264", "ts"), ("hevc", "mp4"), ("vp9", "webm")]
)
def test_each_segment_decodes_alone_to_its_own_frames(codec, suffix):
    images = [image[::3, ::3].copy() for image in demo_images()[100:160]]
    clip = write_video("in.mkv", images, codec="ffv1", layout="bgr0")
    outputs = Outputs(encode=f"out/{{time}}.{suffix}", segment=1, codec=codec, crf=10)
    streamsal.process(clip, streamsal.Config().with_values({"roi.strength": 0}), outputs)
    parts = [read_images(f"out/{name}") for name in names()]
    assert [len(part) for part in parts] == [25, 25, 10]
    for made, given in zip(chain(*parts), images, strict=True):
        assert cv2.PSNR(made[: len(given), : given.shape[1]], given) > 27
    assert np.diff(read_times(f"out/{names()[1]}")) == pytest.approx(0.04, abs=0.001)


def test_a_live_recording_is_named_by_the_date_and_adds_to_an_earlier_one(source):
    outputs = Outputs(encode="out/{time}.mp4", segment=1, crf=5)
    frames = streamsal.process(source, outputs=outputs, live=True).frames
    paths = [f"out/{name}" for name in names()]
    assert len(paths) == 3 and re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ\.mp4", names()[0])
    assert len(numbers(*paths)) == frames and np.diff(numbers(*paths)).min() > 0
    assert sound(*paths) == sound(source)
    streamsal.process(source, outputs=outputs, live=True, duration=0.2)
    assert len(names()) == 4 and len(numbers(*paths)) == frames


@pytest.mark.parametrize(
    ("target", "stale", "other"),
    [("{time}.mp4", "00-00-01.mp4", "holiday.mp4"), ("a.m3u8", "a-00002.ts", "a-20240131.ts")],
)
def test_segments_are_replaced_only_with_leave(source, target, stale, other):
    process(source, encode=f"out/{target}", segment=1)
    Path("out", other).write_text("precious")
    with pytest.raises(UsageError, match="exists"):
        process(source, encode=f"out/{target}", segment=1)
    before = names()
    process(source, encode=f"out/{target}", segment=2, overwrite=True)
    assert set(before) - set(names()) == {stale} and other in names()


@pytest.mark.parametrize(
    ("target", "name"), [("{time}.mp4", "00-00-01.mp4"), ("a.m3u8", "a-00001.ts")]
)
def test_a_file_with_a_segments_name_is_kept(source, target, name):
    Path("out").mkdir()
    Path("out", name).write_text("precious")
    with pytest.raises((OutputError, UsageError)):
        process(source, encode=f"out/{target}", segment=1, overwrite=True)
    assert Path("out", name).read_text() == "precious"


def test_hls_plays_whole_with_its_sound():
    process(small_video("in.mkv", 110, audio=["pcm_s16le"]), encode="out/my #1.m3u8")
    assert names() == ["my #1.m3u8", *(f"my__1-0000{n}.ts" for n in range(3))]
    playlist = Path("out/my #1.m3u8").rename("out/a.m3u8")
    assert playlist.read_text().count("#EXTINF:2.0") == 2 and "ENDLIST" in playlist.read_text()
    times = read_times(playlist)
    assert len(times) == 110 and keyframe_times(playlist) == [0, 2, 4]
    assert click_time(playlist) - times[0] == pytest.approx(0.5, abs=0.012)
    assert len(read_images("out/my__1-00001.ts")) == 50


def test_live_hls_can_be_read_while_it_grows():
    outputs = Outputs(encode="out/a.m3u8", segment=1, size="90p")
    with streamsal.stream(DEMO, outputs=outputs, live=True):
        playlist = Path("out/a.m3u8")
        eventually(lambda: playlist.exists() and "a-00000.ts" in playlist.read_text())
        assert "ENDLIST" not in playlist.read_text() and read_images("out/a-00000.ts")
    assert "ENDLIST" in playlist.read_text() and read_times(playlist)


def test_interrupted_hls_is_kept_playable():
    with streamsal.stream(DEMO, outputs=Outputs(encode="out/a.m3u8", size="90p")) as results:
        next(result for result in results if result.frame == 60)
    assert len(read_times("out/a.partial.m3u8")) > 60 and names("*.partial.*") == names()


def test_a_batch_does_not_take_its_own_segments_for_sources(source):
    Path("out").mkdir()
    Path("out/in.mp4").write_bytes(source.read_bytes())
    for skipped in 0, 1:
        outputs = Outputs(encode="out/{stem}.m3u8")
        report = streamsal.batch("out", outputs=outputs, skip_existing=True, jobs=1)
        assert (report.total, report.skipped, report.failures) == (1 - skipped, skipped, [])
