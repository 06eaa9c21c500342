"""Lines of made-up words, in many scripts and in every installed font that has them."""

import subprocess
import sys
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_POOL = 4000
_FONT_SIZE = 32


def _span(first, last):
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


_LATIN = "eeeeeeetttttaaaaaooooiiiinnnnsssshhhrrrrddlllcuummwffggyppbvkjxqz"
_HANZI = bytes(b for row in range(0xB0, 0xD7) for n in range(0xA1, 0xFF) for b in (row, n))
# By fontconfig's name for the language: its share of the lines, and its letters.
_SCRIPTS = {
    "en": (0.55, _LATIN),
    "zh-cn": (0.13, _HANZI.decode("gb2312")),
    "ar": (0.09, _span("ا", "غ") + _span("ف", "ي") * 2),
    "ru": (0.05, _span("а", "я")),
    "ja": (0.04, _span("あ", "ん") + _span("ア", "ン")),
    "ko": (0.04, _span("가", "힣")),
    "hi": (0.04, _span("क", "ह") + _span("ा", "ू")),
    "th": (0.02, _span("ก", "ฮ") + "าเแ" * 4),
    "he": (0.02, _span("א", "ת")),
    "el": (0.02, _span("α", "ω")),
}


@cache
def _fonts(language):
    command = ["fc-list", "--format=%{file}\n", f":lang={language}:scalable=true"]
    files = sorted(set(subprocess.check_output(command, text=True).splitlines()))
    files = [f for f in files if f.endswith((".ttf", ".otf", ".ttc")) and "Symbol" not in f]
    files = [f for f in files if not any(odd in f for odd in ("D050000L", "Hairline", "Thin"))]
    return files or sys.exit(f"No font for {language}: install those that the model card names.")


def _words(random, letters, count):
    def word():
        return "".join(
            letters[n] for n in random.integers(len(letters), size=random.integers(2, 9))
        )

    words = [word() if random.random() < 0.93 else str(random.integers(2030)) for _ in range(count)]
    case = random.choice([str.capitalize, str.title, str.upper], p=[0.55, 0.2, 0.25])
    return case(" ".join(words)) + random.choice(["", "", ".", "?", ","])


def _inked(random, language, text):
    font = ImageFont.truetype(random.choice(_fonts(language)), _FONT_SIZE)
    left, top, right, bottom = font.getbbox(text)
    ink = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(ink).text((-left, -top), text, 255, font)
    return np.asarray(ink)


@cache
def lines():
    """Ink masks by kind, each cropped to its letters. Drawing them anew would slow training."""
    random, pools = np.random.default_rng(0), {"sentence": [], "name": [], "score": []}
    for _ in range(_POOL):
        language = random.choice(list(_SCRIPTS), p=[share for share, _ in _SCRIPTS.values()])
        for kind, count in ("sentence", random.integers(3, 10)), ("name", random.integers(1, 3)):
            text = _words(random, _SCRIPTS[language][1], count)
            pools[kind].append(_inked(random, language, text))
    for first, second in random.integers(60, size=(_POOL // 4, 2)):
        forms = [f"{first}", f"{first % 9}", f"{first}:{second:02}", f"{first % 7} - {second % 7}"]
        pools["score"].append(_inked(random, "en", random.choice(forms)))
    return pools
