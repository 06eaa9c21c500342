"""The same picture, saved as users save it, gives the same boxes and shows the same."""

import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import demo_images, likeness, psnr, read_images, write_video
from programs import ffmpeg, printed, run

import streamsal
from streamsal import DamagedSourceError, Outputs, SourceError
from streamsal.core.geometry import overlap


def changed(change):
    return [np.ascontiguousarray(change(image)) for image in demo_images()[:25]]


def turned(quarters, mirrored):
    images = changed(lambda image: np.rot90(image[:, ::-1] if mirrored else image, -quarters))
    return write_video(
        "v.mp4", images, prepare=lambda _, v: v.set_display_rotation(90 * quarters, mirrored)
    )


def with_cover(output, video):
    cover = output.add_stream("mjpeg", width=800, height=800, pix_fmt="yuvj420p")
    cover.disposition = av.stream.Disposition.attached_pic
    output.mux(cover.encode(av.VideoFrame(800, 800, "yuvj420p")) + cover.encode(None))


def with_broken_tag():
    path = write_video("v.mkv", prepare=lambda output, _: output.metadata.update(title="QQQQ"))
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"\xff\xfe\xff\xfe"))
    return path


SAME = {
    **{f"turned {90 * q}": lambda q=q: turned(q, False) for q in (1, 2, 3)},
    **{f"mirrored {90 * q}": lambda q=q: turned(q, True) for q in (0, 1, 3)},
    "anamorphic": lambda: write_video(
        "v.mp4", changed(lambda i: cv2.resize(i, (480, 360))), sample_aspect_ratio=Fraction(4, 3)
    ),
    "odd size": lambda: write_video(
        "v.mkv", changed(lambda i: cv2.resize(i, (641, 361))), codec="ffv1", layout="yuv444p"
    ),
    "full range": lambda: write_video("v.mp4", convert={"dst_color_range": "JPEG"}, color_range=2),
    "BT.709": lambda: write_video("v.mp4", convert={"dst_colorspace": "ITU709"}, colorspace=1),
    "BT.2020": lambda: write_video("v.mp4", convert={"dst_colorspace": "BT2020"}, colorspace=9),
    "10 bits": lambda: write_video("v.mp4", layout="yuv420p10le"),
    "RGB": lambda: write_video("v.mov", codec="png", layout="rgb24"),
    "AVI with B-frames": lambda: write_video("v.avi"),
    "raw H.264": lambda: write_video("v.h264"),
    "an hour late": lambda: write_video("v.ts", times=[3600 + n / 25 for n in range(25)]),
    "awkward name": lambda: write_video("a:b テスト [é] 100%d {x}.MKV", container="matroska"),
    "broken tag": with_broken_tag,
    "cover art": lambda: write_video("v.mp4", prepare=with_cover),
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_plain_boxes_and_a_faithful_encode(form, clip_results):
    config = streamsal.Config().with_values({"roi.strength": 0})
    results = list(streamsal.stream(SAME[form](), config, Outputs(encode="out.mp4", crf=14)))
    assert likeness(results, clip_results) >= 0.9
    assert [result.time for result in results] == pytest.approx(np.arange(25) / 25)
    shown = read_images("out.mp4")
    assert len(shown) == 25
    assert psnr(cv2.resize(shown[9], (640, 360)), demo_images()[9]) > 31
    with av.open("out.mp4") as output:
        assert float(output.streams.video[0].display_aspect_ratio or 16 / 9) == pytest.approx(
            16 / 9, 0.01
        )


OTHER = {
    "grey": lambda: write_video("v.mkv", codec="ffv1", layout="gray"),
    "GIF": lambda: write_video("v.gif", codec="gif", layout="rgb8"),
    "interlaced": lambda: write_video(
        "v.ts", codec="mpeg2video", options={"flags": "+ildct+ilme", "b": "5M"}
    ),
}


@pytest.mark.parametrize("form", OTHER)
def test_gives_a_result_a_frame(form, clip_results):
    results = list(streamsal.stream(OTHER[form](), outputs=Outputs(overlay="out.mp4")))
    assert likeness(results, clip_results) > 0.75
    assert results[-1].time == pytest.approx(0.96)
    with av.open("out.mp4") as output:
        assert [frame.interlaced_frame for frame in output.decode(video=0)] == [False] * 25


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75)])
def test_hdr_is_analysed_as_it_looks_and_stays_hdr(transfer, white, clip_results):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    images = changed(lambda image: cv2.convertScaleAbs(image, alpha=white))
    path = write_video(
        "v.mp4", images, layout="yuv420p10le", convert={"dst_colorspace": "BT2020"}, **tags
    )
    results = list(streamsal.stream(path, outputs=Outputs(overlay="out.mp4", view="box,heat,mask")))
    assert likeness(results, clip_results) > 0.8
    assert results[0].image.max() > 225
    with av.open("out.mp4") as output:
        frame = next(output.decode(video=0))
    assert frame.format.name == "yuv420p10le"
    assert {tag: getattr(frame, tag) for tag in tags} == tags


def test_size_and_format_may_change_midway():
    second = changed(lambda image: image[:, :360])
    parts = write_video("a.h264"), write_video("b.h264", second, layout="yuv444p")
    Path("v.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    outputs = Outputs(overlay="o.mp4", encode="e.mp4", hints="h", hints_format="qpmap")
    results = list(streamsal.stream("v.h264", outputs=outputs))
    assert [result.width for result in results] == [640] * 25 + [360] * 25
    assert psnr(read_images("e.mp4")[30][:, 140:500], second[5]) > 28  # fitted, not stretched
    assert Path("h").stat().st_size == 50 * 40 * 23


def test_joined_recordings_keep_time_running():
    Path("v.ts").write_bytes(write_video("a.ts", audio=["aac"]).read_bytes() * 2)
    times = [r.time for r in streamsal.stream("v.ts", outputs=Outputs(encode="out.mp4"))]
    assert times == pytest.approx(np.arange(50) / 25)


def test_a_pipe_reads_like_a_file(clip_results):
    with write_video("v.mkv").open("rb") as pipe:
        lines = printed(run("-", "--jsonl", "-", stdin=pipe))
    assert lines == [result.to_dict() for result in clip_results]


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.avi"])
def test_a_file_cut_short_gives_what_it_has_and_then_fails(name):
    data = write_video(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 6 // 10])
    results = []
    with pytest.raises(DamagedSourceError, match="damaged"):
        results.extend(streamsal.stream(name, outputs=Outputs(encode="out.mp4", reframe="1:1")))
    assert len(read_images("out.partial.mp4")) == len(results) > 3
    assert not Path("out.mp4").exists()


def test_what_is_not_video_is_named():
    Path("empty.mp4").touch()
    Path("text.mp4").write_text("not a video")
    Path("notes.txt").write_text("not a video\n" * 900)
    with av.open("sound.m4a", "w") as output:
        sound = output.add_stream("aac", 48000)
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 9600), np.float32), "fltp", "stereo")
        silence.rate = 48000
        output.mux(sound.encode(silence) + sound.encode(None))
    causes = {"empty.mp4": "empty", "text.mp4": "not a video", "notes.txt": "not a video"}
    for name, cause in (causes | {"sound.m4a": "audio only", "absent.mp4": "no such file"}).items():
        with pytest.raises(SourceError, match=f"{name}: .*{cause}"):
            list(streamsal.stream(name))


def test_8k_works():
    image = cv2.resize(demo_images()[0], (7680, 4320))
    [result] = streamsal.stream(write_video("v.mp4", [image], options={"preset": "ultrafast"}))
    assert (
        overlap(
            np.divide(result.objects[0].box, 12), streamsal.detect(demo_images()[0]).objects[0].box
        )
        > 0.8
    )


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_the_stills_of_a_motion_photo_are_not_its_video(name):
    video, stills = (f"-f lavfi -i testsrc2={o}:d=2" for o in ("s=64x48:r=10", "s=320x240:r=1"))
    ffmpeg(f"{stills} {video} -map 0 -map 1 -disposition:v default -pix_fmt yuv420p", name)
    assert [result.size for result in streamsal.stream(name)] == [(64, 48)] * 20


def half_transparent(layout):
    """Red that shows on the left, and is hidden on the right."""
    paint = "geq=r=200:g=0:b=0:a='255*lt(X\\,32)'"
    return f"-f lavfi -i color=s=64x48:d=0.08,format=rgba,{paint} {layout}"


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_what_is_transparent_in_a_webm_is_not_seen(codec):
    ffmpeg(half_transparent(f"-pix_fmt yuva420p -auto-alt-ref 0 -c:v {codec}"), "v.webm")
    image = next(iter(streamsal.stream("v.webm"))).image
    assert image[20, [8, 56]].astype(int) == pytest.approx(
        np.array([[0, 0, 200], [128] * 3]), abs=8
    )


def test_hdr_with_alpha_stays_hdr():
    tags = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
    ffmpeg(half_transparent(f"-pix_fmt yuva444p10le -c:v prores_ks {tags}"), "v.mov")
    first, _ = streamsal.stream("v.mov", outputs=Outputs(encode="o.mp4"))
    assert first.image[20, 56].tolist() == pytest.approx([128] * 3, abs=12)
    with av.open("o.mp4") as output:
        frame = next(output.decode(video=0))
    assert (frame.format.name, frame.color_primaries, frame.color_trc) == ("yuv420p10le", 9, 18)


def test_only_the_clean_aperture_is_seen():
    inner = demo_images()[0][100:190, 100:260]
    padded = cv2.copyMakeBorder(inner, 6, 6, 10, 10, cv2.BORDER_CONSTANT, value=(255, 0, 255))
    data = bytearray(write_video("v.mov", [padded]).read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 160, 1, 90, 1, 0, 1, 0, 1)
    start = data.rindex(b"moov")
    for name in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        start = data.index(name, start)
        data[start - 4 : start] = (int.from_bytes(data[start - 4 : start]) + 40).to_bytes(4)
    start = data.index(b"avcC", start) - 4
    Path("v.mov").write_bytes(data[:start] + aperture + data[start:])
    [result] = streamsal.stream("v.mov", outputs=Outputs(encode="o.mp4", crf=10))
    assert min(psnr(image, inner) for image in (result.image, *read_images("o.mp4"))) > 28
