"""Real encoders obey the hints."""

import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from footage import DEMO, TRUTH, demo_images, psnr, read_images, write_video
from programs import ffmpeg, need

import streamsal
from streamsal import Config, Outputs, UsageError
from streamsal.outputs.sinks.hints import _svt_av1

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
def test_x264_quantisers_follow_a_moving_subject(preset, layout):
    source = write_video("in.mp4", demo_images()[:90], layout=layout)
    for name, config in ("roi.mp4", None), ("plain.mp4", PLAIN):
        streamsal.process(
            source, config, Outputs(encode=name, encoder_preset=preset, crf=16, gop=0.8)
        )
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


def test_svt_av1_gets_few_values_never_all_negative_and_spares_a_line_of_text():
    def values(offsets):
        return [int(word) for word in _svt_av1(np.int8(offsets), 0).split()[1:]]

    assert len(set(values(np.random.default_rng(0).integers(-2, 4, (45, 80)) * 2))) <= 6
    assert values([[-4] * 4 + [-2] * 4] * 4) == [-8, 0]
    assert values([[0] * 5 + [6] * 3] + [[6] * 8] * 3) == [0, 48]


def test_svt_av1_takes_hints_at_another_size_and_start(clip):
    need("SvtAv1EncApp")
    streamsal.process(clip, outputs=Outputs(hints="roi.txt", size="180p"), start=0.6)
    ffmpeg(f"-ss 0.6 -i {clip} -vf scale=-2:180", "in.y4m")
    encode = ["SvtAv1EncApp", "-i", "in.y4m", "--roi-map-file", "roi.txt", "-b", "roi.ivf"]
    subprocess.run(encode, check=True, capture_output=True)
    assert len(read_images("roi.ivf")) == len(np.loadtxt("roi.txt")) == 10


def test_hint_formats_hold_the_one_map(clip, clip_results):
    for layout in ("qpmap", "kvazaar", "svt-av1"):
        streamsal.process(clip, outputs=Outputs(hints=layout, hints_format=layout))
    blocks = np.fromfile("qpmap", np.int8).reshape(25, 23, 40)
    assert (blocks == [streamsal.qp_map(result) for result in clip_results]).all()
    kvazaar, svt = np.loadtxt("kvazaar", int), np.loadtxt("svt-av1", int)
    assert (kvazaar[:, :2] == (10, 6)).all() and svt[:, 0].tolist() == list(range(25))
    means = blocks[:, :20].reshape(25, 5, 4, 10, 4).mean(axis=(2, 4)).reshape(25, -1)
    assert (kvazaar[:, 2:52] <= means + 1).all() and np.abs(kvazaar[:, 2:52] - means).mean() < 1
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
