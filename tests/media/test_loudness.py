import subprocess
import threading
from pathlib import Path

import av
import numpy as np
import pytest
from footage import demo_images, write_video
from programs import need

from streamsal.media.read.opening import open_source

TONE = 0.8 / 2**0.5


def levels(path, **choices):
    source = open_source(Path(path), threading.Event(), with_loudness=True, **choices)
    return [frame.loudness for frame in source.frames()]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "aac"),
        ("a.ts", "mp2"),
        ("a.mkv", "flac"),
        ("a.mov", "pcm_u8"),
        ("a.mkv", "libopus"),
    ],
)
def test_each_frame_has_the_loudness_of_its_own_span(name, codec):
    found = levels(write_video(name, audio=[codec]))
    assert found[13] == pytest.approx(TONE, abs=0.03)  # The tone is from 0.5 s to 0.6 s.
    assert found[12] == pytest.approx(TONE / 2**0.5, abs=0.06)
    assert max(found[:11] + found[16:24]) < 0.02


def test_sound_that_lies_behind_its_video_is_waited_for():
    need("ffmpeg")
    source = write_video("in.mkv", [image[:64, :64] for image in demo_images()[:75]], audio=["aac"])
    late = ["-c", "copy", "-frag_duration", "1000000", "late.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-i", source, *late], check=True)
    found = levels("late.mp4")
    assert None not in found[:70] and max(found[:70]) == pytest.approx(TONE, abs=0.03)
    assert found == levels("late.mp4", threads=8, with_tracks=True)


def test_no_sound_and_damaged_sound():
    assert set(levels(write_video("mute.mp4"))) == {None}
    data = bytearray(write_video("a.mov", audio=["pcm_f32le"]).read_bytes())
    with av.open("a.mov") as container:
        at = next(container.demux(audio=0)).pos
    data[at : at + 2048] = np.full(2048, 255, np.uint8).tobytes()  # not a number
    Path("a.mov").write_bytes(data)
    found = levels("a.mov")
    assert len(found) == 25 and found[0] is None and found[13] == pytest.approx(TONE, abs=0.03)
