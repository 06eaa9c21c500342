import json
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from footage import DEMO, TRUTH, click_time, demo_images, psnr, read_images, read_lines

import streamsal
from streamsal import Outputs, Result, SalientObject, UsageError
from streamsal.config import Reframe
from streamsal.reframe.follow import reframed


def crops(boxes, cut_at=None, live=False, aspect=Fraction(9, 16), size=(1280, 720)):
    """The left and top of each crop, for given lists of boxes."""
    frame = SimpleNamespace(pixel_aspect=Fraction(1))
    subjects = [tuple(SalientObject(1, box, 1) for box in each) for each in boxes]
    pairs = [
        (frame, Result(n, n / 25, *size, False, n == cut_at, s, None, None))
        for n, s in enumerate(subjects)
    ]
    return np.array([result.crop[:2] for _, result in reframed(pairs, aspect, Reframe(), live)]).T


def at(x, width=120):
    return (x - width // 2, 200, x + width // 2, 600)


def test_holds_still_in_the_dead_zone_and_without_a_subject():
    assert len(set(crops([[at(400 + 30 * (n % 2))] for n in range(30)] + [[]] * 30)[0])) == 1


def test_moves_early_and_gently_for_a_file_but_not_early_when_live():
    boxes = [[at(min(300 + 15 * max(n - 30, 0), 1000))] for n in range(120)]
    ahead, live = crops(boxes)[0], crops(boxes, live=True)[0]
    assert ahead[33] > ahead[0] and live[33] == live[0]
    assert np.abs(np.diff(ahead, 2)).max() <= 2
    for lefts in ahead, live:
        assert all(x <= box[0] and box[2] <= x + 404 for x, [box] in zip(lefts, boxes, strict=True))


def test_jumps_only_at_a_cut():
    lefts = crops([[at(250)]] * 20 + [[at(1000)]] * 20, cut_at=20)[0]
    assert np.flatnonzero(np.diff(lefts)).tolist() == [19]


def test_keeps_two_subjects_only_where_they_fit():
    assert crops([[at(400), at(660)]])[0] == pytest.approx(530 - 202, abs=2)
    assert crops([[at(400), at(1100)]])[0] == pytest.approx(400 - 202, abs=2)


def test_favours_the_top_of_a_tall_subject():
    assert 250 < crops([[(200, 300, 500, 1200)]], aspect=Fraction(16, 9), size=(720, 1280))[1] < 300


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
        assert left - 15 <= truth["boxes"][0][0] and truth["boxes"][0][2] <= right + 15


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
