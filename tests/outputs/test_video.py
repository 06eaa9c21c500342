import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import click_time, demo_images, process, psnr, read_images, read_times, write_video
from programs import ffmpeg, need

import streamsal
from streamsal import Outputs

UNEVEN = [0.2, 0.24, 0.28, 0.6, 0.64, 1.4, 1.44, 1.48]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".ts"])
def test_frames_keep_their_times_and_every_track_its_sync(suffix):
    source = write_video("in.mkv", demo_images()[:8], times=UNEVEN, audio=["aac", "pcm_s16le"])
    streamsal.process(source, outputs=Outputs(overlay=f"o{suffix}", encode=f"e{suffix}"))
    for path in f"o{suffix}", f"e{suffix}":
        times = np.array(read_times(path))
        assert times - times[0] == pytest.approx(np.subtract(UNEVEN, 0.2), abs=0.002)
        for track in 0, 1:
            expected = click_time(source, track) - read_times(source)[0]
            assert click_time(path, track) - times[0] == pytest.approx(expected, abs=0.012)


def test_audio_is_copied_and_cut_with_the_video(clip):
    def packets(path):
        with av.open(path) as container:
            return [bytes(packet) for packet in container.demux(audio=0) if packet.size]

    streamsal.process(clip, outputs=Outputs(encode="whole.mp4"))
    assert packets("whole.mp4") == packets(clip)
    assert streamsal.process(clip, outputs=Outputs(encode="part.mp4"), duration=0.6).frames == 15
    with av.open("part.mp4") as part:
        assert part.duration / 1e6 == pytest.approx(0.6, abs=0.03)
        assert part.streams.audio[0].duration / 48000 == pytest.approx(0.6, abs=0.03)


def test_an_edit_list_is_honoured(clip):
    need("ffmpeg")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-ss", "0.32", "-i", clip, "-c", "copy", "cut.mp4"], check=True
    )
    assert streamsal.process("cut.mp4", outputs=Outputs(encode="out.mp4")).frames == 17
    assert click_time("out.mp4") - read_times("out.mp4")[0] == pytest.approx(0.18, abs=0.012)


def test_subtitles_and_chapters_are_copied_or_named(clip, caplog):
    need("ffmpeg")
    Path("s.srt").write_text("1\n00:00:00,200 --> 00:00:00,800\nHello\n")
    Path("c.txt").write_text(
        ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=900\ntitle=One\n"
    )
    inputs = ["-i", clip, "-i", "s.srt", "-i", "c.txt"]
    subprocess.run(
        ["ffmpeg", "-v", "error", *inputs, "-map_chapters", "2", "-c", "copy", "in.mkv"], check=True
    )
    streamsal.process("in.mkv", outputs=Outputs(overlay="out.mkv", encode="out.ts"))
    with av.open("out.mkv") as output:
        assert [chapter["metadata"]["title"] for chapter in output.chapters()] == ["One"]
        assert bytes(next(output.demux(subtitles=0))) == b"Hello"
    assert "out.ts leaves out: subrip subtitle, chapters" in caplog.text


def test_drawing_stays_out_of_the_clean_encode(clip, clip_results):
    streamsal.process(clip, outputs=Outputs(overlay="o.mp4", encode="e.mp4", crf=12))
    left, top, _, bottom = clip_results[20].objects[0].box
    edge = left, top + 10, left + 3, bottom - 10
    assert psnr(read_images("e.mp4")[20], demo_images()[20], edge) > 30
    assert psnr(read_images("o.mp4")[20], demo_images()[20], edge) < 20


@pytest.mark.parametrize("view", ["box", "mask", "heat", "regions", "roi"])
def test_a_view_looks_the_same_on_yuv_as_on_bgr(view):
    source = write_video("in.png", demo_images()[:1], codec="png", layout="rgb24")
    for name in "out.png", "out.mp4":
        streamsal.process(source, outputs=Outputs(overlay=name, view=view, crf=5))
    assert psnr(read_images("out.png")[0], read_images("out.mp4")[0]) > 28
    assert psnr(read_images("out.png")[0], demo_images()[0]) < 32


def test_a_tiny_video_takes_every_view():
    source = write_video("in.mp4", [image[100:116, 160:176].copy() for image in demo_images()[:3]])
    streamsal.process(
        source, outputs=Outputs(overlay="o.mp4", encode="e.mp4", view="box,mask,heat,regions,roi")
    )
    assert read_images("o.mp4")[2].shape == (16, 16, 3)


SMALL = "-f lavfi -i testsrc2=s=64x48:r=25:d=0.2"


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".flv"])
def test_only_harmless_tags_are_copied_unless_the_location_is_asked_for(suffix):
    secrets = ["com.apple.quicktime.location.ISO6709=+12.5000+034.2500/", "serial=SECRET"]
    tags = " ".join(f"-metadata {tag}" for tag in ["title=Kept", *secrets])
    ffmpeg(f"{SMALL} {tags} -movflags use_metadata_tags", "in.mov")
    for keep in False, True:
        process("in.mov", encode=f"o{suffix}", keep_location=keep, overwrite=True)
        with av.open(f"o{suffix}") as output:
            text = str(output.metadata)
        assert "Kept" in text and "SECRET" not in text and ("+12.5" in text) == keep


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_the_index_comes_first_and_the_timecode_stays(suffix, caplog):
    ffmpeg(f"{SMALL} -timecode 01:02:03:04", "in.mov")
    process("in.mov", encode=f"o{suffix}")
    data = Path(f"o{suffix}").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat") and "leaves out" not in caplog.text
    with av.open(f"o{suffix}") as output:
        assert output.streams.video[0].metadata["timecode"] == "01:02:03:04"


@pytest.mark.parametrize(
    ("name", "codec", "profile"),
    [
        ("o.mp4", None, "Main 10"),
        ("o.mp4", "h264", "High"),
        ("o.flv", None, "High"),
        ("o.webm", None, "Profile 0"),
    ],
)
def test_hdr_is_hevc_or_else_tone_mapped(name, codec, profile):
    images = [cv2.convertScaleAbs(image[::4, ::4], alpha=0.58) for image in demo_images()[:2]]
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
    write_video("v.mp4", images, layout="yuv420p10le", convert={"dst_colorspace": "BT2020"}, **tags)
    first, _ = streamsal.stream("v.mp4", outputs=Outputs(encode=name, codec=codec, crf=10))
    with av.open(name) as output:
        transfer = next(output.decode(video=0)).color_trc
        assert output.streams.video[0].profile == profile
    assert transfer == (16 if profile == "Main 10" else 1)
    assert profile == "Main 10" or psnr(read_images(name)[0], first.image) > 26


@pytest.mark.parametrize(("name", "channels"), [("o.mp4", 16), ("o.webm", 16), ("o.flv", 1)])
def test_no_channel_of_many_is_lost(name, channels, caplog):
    ffmpeg(f"{SMALL} -f lavfi -i sine=d=0.2 -af pan=16c|c12=c0 -c:a pcm_s16le", "in.mov")
    process("in.mov", encode=name)
    with av.open(name) as output:
        peaks = np.abs(np.hstack([frame.to_ndarray() for frame in output.decode(audio=0)])).max(1)
    assert len(peaks) == channels and np.flatnonzero(peaks > 0.005).tolist() == [12 % channels]
    assert ("mixed into one" in caplog.text) == (channels == 1)
