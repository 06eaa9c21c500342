"""Real encoders obey the hints."""

import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from footage import DEMO, TRUTH, demo_images, psnr, read_images, write_video
from programs import need

import streamsal
from streamsal import Config, Outputs, UsageError
from streamsal.media.write.encoders import Encoding

PLAIN = Config().with_values({"roi.strength": 0})


def subject_psnr(path, count):
    frames = zip(read_images(path), demo_images()[:count], TRUTH[:count], strict=True)
    return np.mean([psnr(image, original, truth["boxes"][0]) for image, original, truth in frames])


def quantisers(path):
    """Of frames without references, whose every macroblock has its own."""
    with av.open(path) as container:
        container.streams.video[0].codec_context.options = {"export_side_data": "venc_params"}
        frames = container.decode(video=0)
        return {
            n: f.side_data["VIDEO_ENC_PARAMS"].qp_map() for n, f in enumerate(frames) if f.key_frame
        }


@pytest.mark.parametrize(("preset", "layout"), [("veryfast", "yuv420p"), ("ultrafast", "yuv420p")])
def test_x264_quantisers_follow_a_moving_subject(preset, layout, monkeypatch):
    options = Encoding.options
    monkeypatch.setattr(Encoding, "options", lambda *a, **k: options(*a, **k) | {"g": "20"})
    source = write_video("in.mp4", demo_images()[:90], layout=layout)
    for name, config in ("roi.mp4", None), ("plain.mp4", PLAIN):
        streamsal.process(source, config, Outputs(encode=name, encoder_preset=preset, crf=16))
    with_roi, plain = quantisers("roi.mp4"), quantisers("plain.mp4")
    assert len(with_roi) >= 4
    for n in with_roi:
        left, top, right, bottom = np.array(TRUTH[n]["boxes"][0]) // 16
        added = with_roi[n].astype(int) - plain[n]
        middle = (left + right) // 2
        subject = np.median(added[top + 2 : bottom - 4, middle - 2 : middle + 3])
        assert np.median(added[19:]) - subject >= Config().roi.strength - 2.5


@pytest.mark.parametrize(
    ("codec", "preset"),
    [("libx265", "veryfast"), ("libx265", "ultrafast"), ("libvpx-vp9", "veryfast")],
)
def test_the_subject_gains_at_equal_bitrate(codec, preset):
    def size_and_quality(config, bitrate):
        name = f"{bitrate}-{config is PLAIN}.mkv"
        outputs = Outputs(encode=name, codec=codec, bitrate=bitrate, encoder_preset=preset)
        streamsal.process(DEMO, config, outputs, duration=4)
        return np.log(Path(name).stat().st_size), subject_psnr(name, 100)

    # Encoders miss the rate that they are given, so compare at the size that came out.
    size, quality = size_and_quality(None, 300_000)
    sizes, qualities = np.transpose([size_and_quality(PLAIN, rate) for rate in (200_000, 350_000)])
    assert sizes[0] < size < sizes[1]
    assert quality > np.interp(size, sizes, qualities) + 0.2


def test_svt_av1_takes_our_file():
    need("SvtAv1EncApp", "ffmpeg")
    streamsal.process(DEMO, outputs=Outputs(hints="roi.txt"), duration=4)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-nostdin", "-i", DEMO, "-t", "4", "in.y4m"], check=True
    )
    encode = ["SvtAv1EncApp", "-i", "in.y4m", "--preset", "8", "--crf", "24"]
    subprocess.run([*encode, "-b", "plain.ivf"], check=True, capture_output=True)
    subprocess.run(
        [*encode, "-b", "roi.ivf", "--roi-map-file", "roi.txt"], check=True, capture_output=True
    )
    assert Path("roi.ivf").stat().st_size <= 0.9 * Path("plain.ivf").stat().st_size
    assert subject_psnr("roi.ivf", 100) >= subject_psnr("plain.ivf", 100) - 0.5


def test_hint_formats_hold_the_one_map(clip, clip_results):
    for layout in ("qpmap", "kvazaar", "svt-av1"):
        streamsal.process(clip, outputs=Outputs(hints=layout, hints_format=layout))
    blocks = np.fromfile("qpmap", np.int8).reshape(25, 23, 40)
    assert (blocks == [streamsal.qp_map(result) for result in clip_results]).all()
    kvazaar, svt = np.loadtxt("kvazaar", int), np.loadtxt("svt-av1", int)
    assert (kvazaar[:, :2] == (10, 6)).all() and svt[:, 0].tolist() == list(range(25))
    assert (kvazaar[:, 2 + 2 * 10 + 3] == blocks[:, 8:12, 12:16].min(axis=(1, 2))).all()
    assert ((svt[:, 1:] > 0) == (kvazaar[:, 2:] > 0)).all()


@pytest.mark.parametrize(
    ("choice", "remedy"),
    [
        ({"codec": "libsvtav1"}, "--hints"),
        ({"crf": 0}, "CRF of 1"),
        ({"codec": "vp9", "encoder_preset": "slow"}, "medium"),
    ],
)
def test_settings_that_would_ignore_roi_are_refused(clip, choice, remedy):
    with pytest.raises(UsageError, match=remedy):
        streamsal.process(clip, outputs=Outputs(encode="out.mkv", **choice))
