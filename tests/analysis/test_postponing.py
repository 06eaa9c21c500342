import numpy as np
import pytest
from footage import TRUTH, demo_images, room, with_ball

from streamsal import Config, Detector
from streamsal.analysis.prepare.frames import ArrayFrame
from streamsal.analysis.prepare.postponing import postponed
from streamsal.core.geometry import overlap


def shown(images, rate=25, preset="default"):
    detector, results = Detector(Config.preset(preset)), []
    for n, image in enumerate(images):
        passes = postponed(detector.prepare(ArrayFrame(image, n, n / rate)))
        result, *_ = (detector.conclude(detector.measure(each)) for each in passes if each)
        results.append(result)
    return results


def test_only_the_start_of_a_shot_waits_for_its_keyframe():
    results = shown(demo_images()[:130])
    assert [result.frame for result in results if result.keyframe] == [0, 100]
    pairs = zip(results, TRUTH, strict=False)
    assert np.mean([overlap(r.objects[0].box, truth["boxes"][0]) for r, truth in pairs]) > 0.85


def test_a_slow_source_is_not_put_off():
    assert all(result.keyframe for result in shown(demo_images()[:50:10], rate=1))


@pytest.mark.parametrize("preset", ["default", "papers"])
def test_a_newcomer_shows_one_frame_later(preset):
    images = [room()] * 8 + [with_ball(room(), 100 + n, 100) for n in range(8)]
    detector = Detector(Config.preset(preset))
    plain = [detector.update(image, n / 25) for n, image in enumerate(images)]
    late, prompt = (
        next(result.frame for result in results if result.object_at(130, 100))
        for results in (shown(images, preset=preset), plain)
    )
    assert late == prompt + 1
