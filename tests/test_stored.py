"""What users saved with each release still opens, and still works."""

from pathlib import Path

import numpy as np
import pytest
from footage import read_images, read_lines

import streamsal
from streamsal.core.geometry import inside, overlap

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("saved", [path for r in RELEASES for path in sorted(r.glob("*.toml"))])
def test_settings_give_the_boxes_that_they_gave(saved):
    config = streamsal.Config().with_file(saved)
    results = streamsal.stream(saved.with_name("demo.mp4"), config, duration=2)
    pairs = zip(results, read_lines(saved.with_name("demo-crop-path.jsonl")), strict=True)
    assert (
        np.mean([overlap(r.objects[0].box, line["objects"][0]["box"]) for r, line in pairs]) > 0.8
    )


def test_edited_settings_keep_their_edits():
    config = streamsal.Config().with_file(RELEASES[0] / "fast-edited.toml")
    assert (config.objects.max_count, config.roi.strength, config.grid.side) == (1, 4, 80)


@pytest.mark.parametrize("release", RELEASES)
def test_a_crop_path_renders_its_crops(release):
    path, video = release / "demo-crop-path.jsonl", release / "demo.mp4"
    outputs = streamsal.Outputs(encode="out.mp4", crop_path=path, crf=12)
    results = list(streamsal.stream(video, None, outputs, duration=1))
    for result, line, image in zip(results, read_lines(path), read_images("out.mp4"), strict=False):
        assert list(result.crop) == line["crop"]
        assert np.abs(image - np.float32(inside(result.image, result.crop))).mean() < 4
