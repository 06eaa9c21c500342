import json
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import (
    DEMO,
    TRUTH,
    click_time,
    demo_images,
    process,
    psnr,
    read_images,
    read_lines,
    write_video,
)
from programs import ffmpeg

import streamsal
from streamsal import Outputs, UsageError
from streamsal.core.geometry import covered, inside

TURN = range(255, 280)  # when the second presenter begins to speak


def test_the_encode_shows_the_crop_and_keeps_the_subject():
    streamsal.process(
        DEMO,
        outputs=Outputs(
            encode="tall.mp4", jsonl="path.jsonl", reframe="9:16", layout="crop", crf=14
        ),
    )
    frames = zip(
        read_images("tall.mp4"), demo_images(), read_lines("path.jsonl"), TRUTH, strict=True
    )
    for image, original, line, truth in frames:
        left, top, right, bottom = line["crop"]
        assert image.shape == (360, 202, 3) and psnr(image, original[top:bottom, left:right]) > 31
        assert (
            covered(truth.get("faces", truth["boxes"])[0], line["crop"]) > 0.9
            or line["frame"] in TURN
        )


def test_a_photo_is_cropped():
    cv2.imwrite("in.png", demo_images()[0])
    [result] = streamsal.stream(
        "in.png", outputs=Outputs(encode="out.png", reframe="1:1", layout="crop")
    )
    assert (cv2.imread("out.png") == demo_images()[0][:, result.crop[0] : result.crop[2]]).all()


def test_an_edited_path_is_rendered(clip):
    lines = [{"frame": 20.0, "crop": [300, 0, 500, 360]}, {"frame": 0, "crop": [100, 0, 300, 360]}]
    Path("path.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), "utf-8-sig")
    streamsal.process(clip, outputs=Outputs(encode="out.mp4", crop_path="path.jsonl", crf=14))
    for n, left in (0, 100), (10, 200), (24, 300):
        assert psnr(read_images("out.mp4")[n], demo_images()[n][:, left : left + 200]) > 31
    assert click_time("out.mp4") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[]",
        '{"frame": 1, "panels": [1]}',
        '{"frame": 1, "panels": [{"from": [0, 0, 9, 9]}]}',
        '{"frame": 1, "panels": [{"from": [0, 0, 9, 9], "to": [0, 0, 9, 9]}]}',
        '{"frame": 1, "crop": [9, 0, 3, 5]}',
        '{"frame": 1, "crop": [0, 0, NaN, 5]}',
    ],
)
def test_a_bad_line_is_named(clip, line):
    Path("path.jsonl").write_text('{"frame": 0, "crop": [0, 0, 200, 360]}\n' + line)
    with pytest.raises(UsageError, match="line 2"):
        streamsal.process(clip, outputs=Outputs(encode="out.mp4", crop_path="path.jsonl"))


def write_path(*lines):
    keys = [
        {"frame": frame, "panels": [{"from": view, "to": to} for view, to in panels]}
        for frame, panels in lines
    ]
    Path("path.jsonl").write_text("\n".join(map(json.dumps, keys)))
    return "path.jsonl"


def scaled(image, view, size):
    return cv2.resize(inside(image, view), size, interpolation=cv2.INTER_AREA)


STACK = [([41, 20, 341, 287], [0, 0, 1, 0.5]), ([300, 90, 600, 357], [0, 0.5, 1, 1])]
FIT = [([0, 0, 640, 360], [0, 0.3418, 1, 0.6582])]


@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_stacked_panels_meet_without_a_seam(layout):
    source = write_video("in.mp4", demo_images()[:2], layout=layout)
    process(source, encode="out.mp4", crop_path=write_path((0, STACK)), size="180x320", crf=4)
    image = read_images("out.mp4")[0]
    expected = np.vstack([scaled(read_images(source)[0], view, (180, 160)) for view, _ in STACK])
    lumas = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (image, expected)]
    assert psnr(image, expected) > 30 and psnr(*lumas, (0, 158, 180, 162)) > 33


@pytest.mark.parametrize("name", ["out.mp4", "out.png"])
def test_a_dimmed_blur_of_the_picture_less_its_bars_fills_the_rest(name):
    image = np.zeros((360, 640, 3), np.uint8)
    image[44:316] = np.random.default_rng(0).integers(150, 250, (272, 640, 1))
    cv2.imwrite("in.png", image)
    process("in.png", encode=name, crop_path=write_path((0, FIT)), crf=4)
    [out] = read_images(name)
    assert out.shape == (360, 202, 3)
    assert out[:120].min() > 130 and out[:120].max() < 160 and abs(out[180].mean() - 200) < 5


@pytest.mark.parametrize("layout", ["auto", "fit", "stack"])
def test_a_written_path_renders_as_the_run_did(layout):
    source = write_video("in.mp4", demo_images()[220:232])
    process(source, encode="first.mkv", jsonl="path.jsonl", reframe="9:16", layout=layout)
    process(source, encode="again.mkv", crop_path="path.jsonl")
    assert np.shape(read_images("first.mkv")) == (12, 360, 202, 3)
    assert np.array_equal(read_images("first.mkv"), read_images("again.mkv"))


def test_panels_glide_within_a_layout_and_hold_until_another(clip):
    moved = [([141, 20, 441, 287], STACK[0][1]), STACK[1]]
    outputs = Outputs(crop_path=write_path((0, STACK), (10, moved), (20, FIT)), reframe="9:16")
    results = list(streamsal.stream(clip, outputs=outputs))
    assert [results[n].crop[0] for n in (0, 5, 10, 19, 20)] == [41, 91, 141, 141, 0]
    assert [len(results[n].panels) for n in (19, 20)] == [2, 1]


def test_an_edited_crop_beside_panels_is_warned_of(clip, caplog):
    panel = {"from": [0, 0, 202, 360], "to": [0, 0, 1, 1]}
    Path("p").write_text(json.dumps({"frame": 0, "crop": [9, 0, 211, 360], "panels": [panel]}))
    assert (
        streamsal.stream(clip, outputs=Outputs(crop_path="p"), duration=0.1).__next__().crop[0] == 0
    )
    assert 'line 1: "crop" differs' in caplog.text


@pytest.mark.parametrize(
    ("reframe", "size", "pixel_aspect"), [("90x160", (90, 160), 1), ("9x16", (40, 144), 2)]
)
def test_a_size_has_square_pixels_and_a_ratio_keeps_the_sources(reframe, size, pixel_aspect):
    square = "drawbox=x=49:y=52:w=20:h=40:c=white:t=fill"
    ffmpeg(f"-f lavfi -i color=gray:s=120x144:d=0.1 -vf {square},setsar=2", "in.mp4")
    process("in.mp4", encode="out.mp4", reframe=reframe, layout="fit", crf=4)
    with av.open("out.mp4") as output:
        assert (output.streams.video[0].sample_aspect_ratio or 1) == pixel_aspect
    image = read_images("out.mp4")[0]
    _, _, width, height = cv2.boundingRect(np.uint8(image[..., 1] > 200))
    assert image.shape[1::-1] == size and width * pixel_aspect == pytest.approx(height, abs=2)


def test_a_rotated_video_is_reframed_upright():
    write_video("flat.mp4", [np.rot90(image, -1).copy() for image in demo_images()[:2]])
    ffmpeg("-i flat.mp4 -c copy -metadata:s:v rotate=90", "in.mp4")
    process("in.mp4", encode="out.mp4", crop_path=write_path((0, STACK)), size="180x320", crf=4)
    expected = scaled(demo_images()[0], STACK[1][0], (180, 160))
    assert psnr(read_images("out.mp4")[0][160:], expected) > 29


def test_what_lies_under_clear_pixels_stays_out_of_panels_and_blur():
    image = np.full((360, 640, 4), (0, 0, 255, 0), np.uint8)
    image[:, :320] = 200, 200, 0, 255
    cv2.imwrite("in.png", image)
    process("in.png", encode="out.png", crop_path=write_path((0, FIT)), reframe="225x400")
    out = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    assert out.shape == (400, 225, 4) and not out[..., 2].any()
    assert out[[0, 200], 0, 3].tolist() == [255, 255] and not out[[0, 200], -1, 3].any()
