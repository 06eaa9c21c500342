from pathlib import Path

import av
import numpy as np
import pytest
from footage import click_time, process, read_images, read_lines, read_times, small_video
from programs import ffmpeg, printed, run

import streamsal
from streamsal import Config, Outputs, SourceError, UsageError
from streamsal.media.read.decoder import Decoder
from streamsal.media.read.media import Media

UNEVEN = [n / 25 + 0.2 * (n // 7) for n in range(100)]


@pytest.mark.parametrize(
    ("name", "codec", "options", "skips"),
    [
        ("a.mp4", "libx264", {"g": "10"}, True),
        ("a.ts", "libx264", {"g": "10", "x264-params": "open-gop=1"}, True),
        ("a.mkv", "libx265", {"g": "10", "x265-params": "log-level=none"}, True),
        ("a.webm", "libvpx-vp9", {"g": "10", "deadline": "realtime"}, True),
        ("a.mkv", "mpeg4", {}, False),
    ],
)
def test_a_later_start_gives_the_same_frames(name, codec, options, skips, monkeypatch):
    source = small_video(name, 100, codec=codec, options=options, times=UNEVEN)
    everything, decode, decoded = list(Media(source).frames()), Decoder.decode, []
    monkeypatch.setattr(Decoder, "decode", lambda *given: decoded.append(1) or decode(*given))
    for start in 0.01, 0.56, 3.6, 4.75, everything[80].time:
        decoded.clear()
        found = list(Media(source, 0.5, start=start).frames())
        expected = [frame for frame in everything if -1e-6 < frame.time - start < 0.4999]
        assert [(f.index, f.time) for f in found] == [(f.index, f.time) for f in expected]
        assert np.array_equal(found[0].image(), expected[0].image()) and found[0].stamp == 0
    assert (len(decoded) < 60) == skips


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_the_video_begins_at_zero_with_its_sound_in_step(clip, name):
    done = run(clip, "--start", 0.4, "--duration", 0.4, "--encode", name, "--jsonl", "-")
    assert [(line["frame"], line["time"]) for line in printed(done)][::9] == [(10, 0.4), (19, 0.76)]
    times = read_times(name)
    assert len(times) == 10 and times[0] < 0.15
    assert click_time(name) - times[0] == pytest.approx(0.1, abs=0.01)


def test_subtitles_and_chapters_move_with_the_start():
    Path("s.srt").write_text("1\n00:00:00,200 --> 00:00:02,500\nHello\n")
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART={}\nEND={}\ntitle={}\n"
    chapters = chapter.format(0, 1000, "One") + chapter.format(1000, 3000, "Two")
    Path("c.txt").write_text(";FFMETADATA1\n" + chapters)
    ffmpeg(f"-i {small_video('v.mkv', 75)} -i s.srt -i c.txt -map_chapters 2 -c copy", "in.mkv")
    streamsal.process("in.mkv", outputs=Outputs(encode="out.mkv"), start=2)
    with av.open("out.mkv") as output:
        [kept], line = output.chapters(), next(output.demux(subtitles=0))
        assert (kept["metadata"]["title"], kept["end"] * kept["time_base"]) == ("Two", 1)
        assert (line.pts, line.duration, read_times("out.mkv")[0]) == (0, 500, 0)


def test_times_to_follow_count_from_the_sources_start(clip, clip_results):
    left, top, right, bottom = clip_results[20].objects[0].box
    point = f"{(left + right) // 2},{(top + bottom) // 2}@0.8"
    results = list(
        streamsal.stream(clip, Config().with_values({"focus.follow": [point]}), start=0.6)
    )
    assert next(result.frame for result in results if result.followed) in (20, 21)


def test_a_batch_and_a_crop_path_count_frames_from_the_sources_start(clip):
    streamsal.batch([clip], outputs=Outputs(jsonl="p", reframe="1:1"), start=0.8, jobs=1)
    process(clip, encode="out.mp4", crop_path="p")
    assert read_lines("p")[0]["frame"] == 20 and len(read_images("out.mp4")) == 25


def test_a_start_that_cannot_be_reached_is_named(clip):
    with pytest.raises(SourceError, match=r"no frame at 5 s; its last is at 0\.96 s"):
        streamsal.process(clip, outputs=Outputs(encode="out.mp4"), start=5)
    assert not list(Path().iterdir())
    with pytest.raises(UsageError, match="live"):
        streamsal.stream(0, start=1)
