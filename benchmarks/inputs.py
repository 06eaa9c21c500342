"""The clips that speed is measured on. They are made by ffmpeg, and kept for the next run."""

import tempfile
from pathlib import Path

from common import davis_videos, ffmpeg

CLIPS = Path(tempfile.gettempdir(), "streamsal-benchmark-clips")
FRAMES = 1200


def joined(data, height, frames=FRAMES, videos=None, sound=False):
    """Videos end to end as H.264 at 30 fps, and 6 Mb/s for 1080p."""
    videos = videos or davis_videos(data)
    path = CLIPS / f"{videos[0].stem}-{height}p-{frames}{'-sound' * sound}.mp4"
    if not path.exists():
        CLIPS.mkdir(exist_ok=True)
        listing = CLIPS / "list.txt"
        listing.write_text("".join(f"file '{video.absolute()}'\n" for video in videos))
        scale = f"scale={height * 16 // 9 // 2 * 2}:{height},setsar=1,setpts=N/30/TB"
        shape = "-vf", scale, "-r", 30, "-t", frames / 30, *([] if sound else ["-an"])
        quality = "-preset", "veryfast", "-b:v", round(6e6 * (height / 1080) ** 1.5)
        ffmpeg("-f", "concat", "-safe", 0, "-i", listing, *shape, *quality, path)
    return path


def talks(data, frames=FRAMES):
    return joined(data, 1080, frames, sorted(data.glob("gaze-videos/Talk*.mp4")))
