"""Photos, through Pillow. Import it late: video has no need of it."""

import io
import struct
import warnings
from contextlib import suppress
from fractions import Fraction
from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from streamsal.core.arrays import Raster
from streamsal.core.geometry import MAX_PIXELS, size_problem
from streamsal.core.images import as_bgr
from streamsal.errors import DamagedSourceError, SourceError
from streamsal.media.colour import to_srgb
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts, Frames, Source

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF")
_TILED_BRANDS = (b"heic", b"heix", b"mif1", b"avif")  # Of these, FFmpeg would give one tile.
_HEAD = 2**16  # bytes, within which a photo's colour tags lie
_RATE = Fraction(25)  # of a video that is made from a photo
# Pillow's decoders have no error of their own.
_FAILURES = (OSError, ValueError, SyntaxError, RuntimeError, EOFError, struct.error)


class NotAPhotoError(SourceError):
    """Pillow does not know the file, though FFmpeg may."""


class Photo(Source):
    """One frame: upright, 8-bit and in sRGB."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        """Takes `file` over, and closes it."""
        self._file, self._head = file, file.read(_HEAD)
        self.facts = Facts(name, _RATE, photo=True, duration=float(1 / _RATE))
        try:
            self._image = self._open()
        except SourceError:
            file.close()
            raise

    def frames(self) -> Frames:
        try:
            with self._file, warnings.catch_warnings(action="ignore"):
                self._note_location()
                pixels = self._pixels()
        except _FAILURES as error:
            problem = "it ends early" if "truncated" in str(error).lower() else "it does not decode"
            raise DamagedSourceError(f"{self.facts.name}: damaged ({problem})") from None
        frame = Frame(as_bgr(pixels), 0, 0.0, Fraction(0), 1 / _RATE)
        if pixels.shape[2] == 4 and pixels[..., 3].min() < 255:
            frame.transparent = pixels
        yield frame

    def _open(self) -> Image.Image:
        name, formats = self.facts.name, list(_FORMATS)
        if self._head[4:8] == b"ftyp":
            from pillow_heif import register_heif_opener

            register_heif_opener()
            formats.append("HEIF")
        try:
            with warnings.catch_warnings(action="ignore"):  # of sizes within our own limit
                image = Image.open(self._file, formats=formats)
        except Image.DecompressionBombError:
            raise SourceError(f"{name}: it is past the limit of {MAX_PIXELS} pixels") from None
        except UnidentifiedImageError:
            if self._head[8:12] in _TILED_BRANDS:
                raise DamagedSourceError(f"{name}: damaged (its header is unreadable)") from None
            raise NotAPhotoError(f"{name}: not a photo") from None
        except _FAILURES:
            raise DamagedSourceError(f"{name}: damaged (its header is unreadable)") from None
        if problem := size_problem(image.size):
            raise SourceError(f"{name}: {problem}")
        return image

    def _pixels(self) -> Raster:
        """(h, w, 3) BGR or (h, w, 4) BGRA, uint8."""
        image = self._image
        image.load()
        profile, tags = image.info.get("icc_profile"), self._colour_tags()
        with suppress(*_FAILURES):  # Broken EXIF is no reason to refuse a photo.
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Pillow would clip deep grey, not scale it.
            levels = np.asarray(image)
            return as_bgr(levels if image.mode == "F" else levels.clip(0, 65535).astype(np.uint16))
        if image.has_transparency_data and image.mode != "RGBA":
            image = image.convert("RGBA")
        if profile and not tags:
            image = _profile_applied(image, profile)
        pixels = np.asarray(image if image.mode in ("RGB", "RGBA") else image.convert("RGB"))
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        bgr = to_srgb(bgr, *tags) if tags else bgr
        return np.dstack([bgr, pixels[..., 3]]) if image.mode == "RGBA" else bgr

    def _colour_tags(self) -> tuple[int, int] | None:
        """The H.273 primaries and transfer, where they rather than an ICC profile rule."""
        image = self._image
        if image.format == "PNG":
            found = self._head.partition(b"IDAT")[0].partition(b"\0\0\0\4cICP")[2]
            return (found[0], found[1]) if len(found) > 1 else None
        if image.format in ("AVIF", "HEIF") and not image.info.get("icc_profile"):
            found = self._head.partition(b"colrnclx")[2]
            return struct.unpack_from(">2H", found) if len(found) > 3 else None
        return None

    def _note_location(self) -> None:
        with suppress(*_FAILURES, TypeError, KeyError, ZeroDivisionError):
            gps = self._image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
            north, east = _degrees(gps[2], gps[1] == "S"), _degrees(gps[4], gps[3] == "W")
            exif = Image.Exif()
            exif[ExifTags.IFD.GPSInfo] = gps
            self.facts.location_exif = exif.tobytes().removeprefix(b"Exif\0\0")
            self.facts.location = f"{north:+09.5f}{east:+010.5f}/"


def _degrees(parts: Any, negative: bool) -> float:
    return sum(float(part) / 60**n for n, part in enumerate(parts)) * (-1 if negative else 1)


def _profile_applied(image: Image.Image, profile: bytes) -> Image.Image:
    from PIL import ImageCms

    try:
        given = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (given.profile.profile_description or "").startswith("sRGB"):
            return image
        source = image.convert("RGB") if image.mode == "P" else image
        mode = "RGBA" if image.mode == "RGBA" else "RGB"
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(source, given, srgb, outputMode=mode) or image
    except (OSError, ImageCms.PyCMSError):  # Viewers, too, ignore a profile that does not fit.
        return image
