"""Sizes, pipes, rates, keyframes and the encoder's own options."""

import shutil
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import (
    click_time,
    demo_images,
    keyframe_times,
    process,
    psnr,
    read_images,
    small_video,
    write_video,
)
from programs import COMMAND, run, running

import streamsal
from streamsal import Outputs, UsageError


def test_a_ladder_has_every_size_with_its_hints(clip):
    paths = {"encode": "e{height}.mp4", "overlay": "o{height}.mp4", "hints": "h{height}"}
    stats = process(clip, **paths, size="180p,160x90", hints_format="qpmap", bitrate=800_000)
    for width, height in (320, 180), (160, 90):
        image = read_images(f"e{height}.mp4")[20]
        expected = cv2.resize(demo_images()[20], (width, height), interpolation=cv2.INTER_AREA)
        assert psnr(image, expected) > 28 and read_images(f"o{height}.mp4")[0].shape == image.shape
        assert Path(f"h{height}").stat().st_size == 25 * -(-width // 16) * -(-height // 16)
        assert click_time(f"e{height}.mp4") == pytest.approx(0.5, abs=0.01)
    assert b" bitrate=800 " in Path("e180.mp4").read_bytes()
    assert b" bitrate=282 " in Path("e90.mp4").read_bytes()
    for output in stats.outputs:
        assert (output.state, output.bytes) == ("finished", Path(output.name).stat().st_size)
        assert output.kind == "overlay" or 0.05 < output.protected < 0.8
        assert output.kind == "hints" or output.bitrate == pytest.approx(8 * output.bytes)


@pytest.mark.parametrize("suffix", [".png", ".mp4"])
def test_another_shape_gets_bars_and_a_shorter_side_keeps_the_shape(suffix):
    cv2.imwrite("in.png", np.full((200, 100, 3), 200, np.uint8))
    process(
        "in.png", encode="{height}" + suffix, overlay="o{height}" + suffix, size=["80x80", "40p"]
    )
    [square], [upright] = read_images(f"80{suffix}"), read_images(f"o40{suffix}")
    assert upright.shape == (80, 40, 3) and square.shape == (80, 80, 3)
    assert square[:, :17].max() < 9 and square[:, 23:57].min() > 190


def test_each_rung_needs_leave_to_replace_and_a_name_is_no_placeholder(clip):
    source = shutil.copy(clip, "{height}{time}.mp4")
    outputs = Outputs(encode="{stem}-{height}.mp4", size="90p,36p")
    Path("{height}{time}-36.mp4").write_text("precious")
    with pytest.raises(UsageError, match=r"\{height\}\{time\}-36.mp4 exists"):
        streamsal.process(source, outputs=outputs)


def test_video_goes_down_a_pipe_and_the_summary_elsewhere(clip):
    done = subprocess.run([*COMMAND, clip, "--encode", "-"], capture_output=True, check=True)
    Path("out.ts").write_bytes(done.stdout)
    assert len(read_images("out.ts")) == 25 and click_time("out.ts")
    assert b"kbit/s" in done.stderr and b"% of the picture protected" in done.stderr


def test_a_closed_pipe_ends_quietly():
    with running("--demo", "--encode", "-", "--crf", 5) as process:
        process.stdout.buffer.read(188)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.parametrize("codec", ["h264", "h265", "vp9"])
def test_keyframes_go_by_time_and_each_gop_decodes_alone(codec):
    times = [n / 25 for n in range(25)] + [1 + n / 5 for n in range(10)]
    process(small_video("in.mkv", 35, times=times), encode="out.mkv", codec=codec, gop=0.8)
    assert keyframe_times("out.mkv") == [0, 0.8, 1.6, 2.4]
    with av.open("out.mkv") as output:
        packets = [packet for packet in output.demux(video=0) if packet.size]
    for n in (n for n, packet in enumerate(packets) if packet.is_keyframe):
        assert min(later.pts for later in packets[n:]) == packets[n].pts


@pytest.mark.parametrize("codec", ["h264", "h265", "vp9"])
def test_a_ceiling_holds(codec):
    noise = np.random.default_rng(0).integers(100, 150, (100, 64, 64, 1), np.uint8).repeat(3, 3)
    source = write_video("in.mkv", noise)
    free, held = (
        process(source, encode=f"{rate}.mkv", codec=codec, crf=10, maxrate=rate).outputs[0].bitrate
        for rate in (900_000, 60_000)
    )
    assert held < 60_000 * 1.65 < free / 2  # Four seconds at the rate, and a buffer of two.


def test_options_reach_the_encoder(clip):
    options = "profile=main", "x264-params=ref=5", "x264-params=bframes=1"
    arguments = [part for option in options for part in ("--encoder-option", option)]
    assert run(clip, "--duration", 0.2, "--encode", "a.mp4", *arguments).returncode == 0
    with av.open("a.mp4") as output:
        assert output.streams.video[0].profile == "Main"
    assert b" ref=5 " in Path("a.mp4").read_bytes() and b" bframes=1 " in Path("a.mp4").read_bytes()
    own = {"x265-params": "ref=4"}
    process(small_video("in.mp4", 2), encode="b.mp4", codec="h265", gop=1, encoder_option=own)
    assert (
        b" ref=4 " in Path("b.mp4").read_bytes() and b" no-open-gop " in Path("b.mp4").read_bytes()
    )


@pytest.mark.parametrize(
    ("codec", "option", "message"),
    [
        ("h264", "aq-mode=0", "aq-mode=0 would switch ROI off"),
        ("h264", "x264-params=ref=2:aq_strength=0.0", "aq-strength=0.0 would"),
        ("h264", "qp=20", "qp=20 would"),
        ("h264", "tune=psnr", "tune=psnr would"),
        ("h265", "x265-params=lossless", "lossless=1 would"),
        ("vp9", "deadline=good", "deadline=good would"),
        ("vp9", "cpu-used=2", "cpu-used=2 would"),
        ("h264", "prophile=main", "has no option prophile"),
        ("h264", "profile=best", "refuses profile=best"),
        ("h264", "x264-params=refz=2", "refuses x264-params=refz=2"),
        ("h264", "crf=3", "use --crf"),
        ("h264", "film", "KEY=VALUE"),
    ],
)
def test_an_option_that_would_not_work_is_refused_by_name(clip, codec, option, message):
    with pytest.raises(UsageError, match=message):
        process(clip, encode="out.mkv", codec=codec, encoder_option=option)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"size": "720"}, "720p"),
        ({"size": "0x720"}, "at least 16"),
        ({"size": "99999p"}, "limit"),
        ({"size": "641x360"}, "even"),
        ({"size": "90p,180p"}, "need {height}"),
        ({"size": "90p,160x90", "encode": "{height}.mp4"}, "same {height}"),
        ({"size": "640x360", "reframe": "9:16"}, "not the shape"),
        ({"encode": "{height}.mp4"}, "needs --size"),
        ({"encode": "{time}.mp4"}, "needs --segment"),
        ({"encode": "{time}/a.mp4", "segment": 5}, "not in a folder"),
        ({"segment": 5}, "needs {time}"),
        ({"gop": float("nan")}, "gop is from"),
        ({"bitrate": 900_000, "maxrate": 500_000}, "ceiling"),
        ({"encode": "-", "jsonl": "-"}, "only one"),
    ],
)
def test_mistakes_are_named(clip, outputs, message):
    with pytest.raises(UsageError, match=message):
        process(clip, **{"encode": "out.mp4"} | outputs)
