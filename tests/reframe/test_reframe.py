import json
from pathlib import Path

import cv2
import pytest
from footage import DEMO, TRUTH, click_time, demo_images, psnr, read_images, read_lines

import streamsal
from streamsal import Outputs, UsageError
from streamsal.core.geometry import covered

TURN = range(255, 275)  # when the second presenter begins to speak


def test_the_encode_shows_the_crop_and_keeps_the_subject():
    streamsal.process(
        DEMO, outputs=Outputs(encode="tall.mp4", jsonl="path.jsonl", reframe="9:16", crf=14)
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
    [result] = streamsal.stream("in.png", outputs=Outputs(encode="out.png", reframe="1:1"))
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
    ["{", "[]", '{"frame": 1, "crop": [9, 0, 3, 5]}', '{"frame": 1, "crop": [0, 0, NaN, 5]}'],
)
def test_a_bad_line_is_named(clip, line):
    Path("path.jsonl").write_text('{"frame": 0, "crop": [0, 0, 200, 360]}\n' + line)
    with pytest.raises(UsageError, match="line 2"):
        streamsal.process(clip, outputs=Outputs(encode="out.mp4", crop_path="path.jsonl"))
