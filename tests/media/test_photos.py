"""Photos as phones, cameras and editors save them."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import demo_images, process, psnr, read_images, read_lines
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from pillow_heif import register_heif_opener

import streamsal
from streamsal import SourceError, UsageError
from streamsal.core.geometry import overlap

register_heif_opener()
P3_GREEN, IN_SRGB = (40, 180, 80), (66, 183, 0)  # RGB, and BGR


def demo(index=0, step=1):
    return Image.fromarray(demo_images()[index][::step, ::step, ::-1])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_follow_exif(orientation):
    entry = struct.pack(">HHHIHHI", 1, 0x112, 3, 1, orientation, 0, 0)
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + entry
    data = cv2.imencode(".jpg", demo_images()[0])[1].tobytes()
    Path("100%d.JPG").write_bytes(
        data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:]
    )
    assert psnr(streamsal.detect("100%d.JPG").image, cv2.imread("100%d.JPG")) > 35


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.webp", []),
        ("a.bmp", []),
        ("a.tif", []),
        ("jpeg.tif", [cv2.IMWRITE_TIFF_COMPRESSION, 7, cv2.IMWRITE_TIFF_ROWSPERSTRIP, 16]),
        ("progressive.jpg", [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
    ],
)
def test_photo_formats_show_the_same(name, options):
    cv2.imwrite(name, demo_images()[0], options)
    assert psnr(streamsal.detect(name).image, demo_images()[0]) > 33


def test_a_photo_cut_short_is_damaged():
    data = cv2.imencode(".jpg", demo_images()[0])[1].tobytes()
    Path("half.jpg").write_bytes(data[: len(data) // 2])
    with pytest.raises(SourceError, match="damaged"):
        streamsal.detect("half.jpg")


def test_what_is_transparent_is_not_seen():
    image, alpha = (
        np.hstack([demo_images()[120], demo_images()[0]]),
        np.zeros((360, 1280), np.uint8),
    )
    cv2.circle(alpha, (810, 160), 80, 255, -1)
    cv2.imwrite("cut-out.png", np.dstack([image, alpha]))
    [found] = streamsal.detect("cut-out.png").objects
    assert overlap(found.box, (730, 80, 890, 240)) > 0.7


def test_a_frame_past_the_limit_is_refused():
    data = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
    header = b"IHDR" + struct.pack(">II", 15000, 15000) + data[24:29]
    Path("huge.png").write_bytes(
        data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    )
    with pytest.raises(SourceError, match="limit"):
        streamsal.detect("huge.png")


def test_a_tiled_photo_is_read_whole_and_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    demo(step=2).save("a.heic", tile_size=128, quality=90, exif=exif.tobytes())
    assert b"grid" in Path("a.heic").read_bytes()
    assert (
        psnr(streamsal.detect("a.heic").image, np.rot90(demo_images()[0][::2, ::2], -1).copy()) > 27
    )
    Path("half.heic").write_bytes(Path("a.heic").read_bytes()[:3000])
    with pytest.raises(SourceError, match="damaged"):
        streamsal.detect("half.heic")


def test_a_tiled_avif_is_read_whole():
    """The fixture is the demo's first frame at 256×128, from `avifenc --grid 2x2`."""
    image = streamsal.detect(Path(__file__).with_name("tiled.avif")).image
    assert psnr(image, cv2.resize(demo_images()[0], (256, 128), interpolation=cv2.INTER_AREA)) > 27


def p3_profile():
    """sRGB's profile, with the primaries of Display P3."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, values in primaries.items():
        [offset] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(65536 * v) for v in values))
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))


def p3_chunk():
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes([12, 13, 0, 1]))
    return info


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{kind}", {"icc_profile": p3_profile()}) for kind in ("jpg", "png", "heic", "avif")),
        ("a.png", {"pnginfo": p3_chunk()}),
        ("a.heic", {"color_primaries": 12, "transfer_characteristics": 13}),
    ],
)
def test_wide_colour_becomes_srgb(name, options):
    Image.new("RGB", (64, 64), P3_GREEN).save(name, quality=95, **options)
    process(name, encode="out.png")
    assert cv2.imread("out.png")[30, 30].tolist() == pytest.approx(IN_SRGB, abs=4)


@pytest.mark.parametrize("mode", ["L", "I;16", "F", "P", "CMYK", "LA"])
def test_every_kind_of_sample_shows_the_same(mode):
    grey = np.asarray(demo(step=4).convert("L"))
    deep = {"I;16": grey.astype(np.uint16) * 257, "F": grey / np.float32(255)}
    Image.fromarray(deep.get(mode, grey)).convert(mode).save("a.tif")
    assert psnr(streamsal.detect("a.tif").image, np.dstack([grey] * 3)) > 45


def test_a_cropped_photo_keeps_its_transparency():
    image = np.dstack([demo_images()[0], np.tile(np.arange(640) % 256, (360, 1)).astype(np.uint8)])
    cv2.imwrite("in.png", image)
    process("in.png", encode="out.png", reframe="1:1", jsonl="out.jsonl")
    left, top, right, bottom = read_lines("out.jsonl")[0]["crop"]
    assert np.array_equal(cv2.imread("out.png", -1), image[top:bottom, left:right])


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.avif"])
def test_an_animation_is_a_video(name, caplog):
    first, *rest = (demo(index, step=5) for index in range(0, 20, 5))
    first.save(name, save_all=True, append_images=rest, duration=[100, 300, 100, 100])
    process(name, jsonl="o.jsonl", maps="maps", encode="o.mp4", overlay="first.png")
    assert [line["time"] for line in read_lines("o.jsonl")] == pytest.approx([0, 0.1, 0.4, 0.5])
    assert len(read_images("o.mp4")) == len(list(Path("maps").iterdir())) == 4
    assert "first.png holds only the first frame" in caplog.text


def test_numbered_photos_are_a_video_and_are_inputs():
    Path("5%d").mkdir()
    for number in range(8, 12):
        demo(number, step=4).save(f"5%d/{number:05}.png")
    assert process("5%d/%05d.png").frames == 4
    with pytest.raises(UsageError, match="is an input"):
        process("5%d/%05d.png", maps="5%d", overwrite=True)
    demo(step=4).save("5%d/00020.png")
    with pytest.raises(SourceError, match="damaged"):
        process("5%d/%05d.png")
    demo(step=4).save("5%d/%05d.png")
    assert process("5%d/%05d.png").frames == 1


@pytest.mark.parametrize("name", ["o.jpg", "o.png", "o.webp"])
def test_a_photo_keeps_its_location_only_if_asked(name):
    exif, place = Image.Exif(), {1: "S", 2: (10.0, 30.0, 0.0), 3: "E", 4: (20.0, 0.0, 0.0)}
    exif[ExifTags.IFD.GPSInfo] = place
    demo(step=4).save("a.jpg", exif=exif)
    for keep in False, True:
        process("a.jpg", encode=name, keep_location=keep, overwrite=True)
        with Image.open(name) as written:
            assert written.getexif().get_ifd(ExifTags.IFD.GPSInfo) == (place if keep else {})
