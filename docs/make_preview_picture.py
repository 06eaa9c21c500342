"""Redraws the manual's picture of the preview: python docs/make_preview_picture.py

Needs Chromium and the test extra.
"""

import io
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).absolute().parent.parent
sys.path.append(str(ROOT / "tests"))

from footage import DEMO, demo_images, write_video  # noqa: E402
from programs import chromium, preview_address, running  # noqa: E402

HEIGHT, GAP = 620, 24
DESKTOP = {"viewport": {"width": 1180, "height": HEIGHT}}
PHONE = {"viewport": {"width": 360, "height": HEIGHT}, "is_mobile": True, "has_touch": True}
OPTIONS = "--live --view box,mask --ignore 2%,4%,28%,22% --protect 72%,78%,98%,96% --preview 0"


def screenshot(browser, address, device):
    with browser.new_page(**device) as page:
        page.goto(address)
        page.wait_for_selector(".latency:has-text('ms')")
        time.sleep(2)
        return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), chromium() as browser:
        # Part of the second shot, to and fro, for as long as the screenshots may take.
        part = demo_images()[135:160]
        write_video(DEMO.name, (part + part[::-1]) * 15)
        outputs = "--encode", "recording.mkv", "--jsonl", "boxes.jsonl"
        with running(DEMO.name, *OPTIONS.split(), *outputs) as process:
            address = preview_address(process)
            desktop, phone = (screenshot(browser, address, each) for each in (DESKTOP, PHONE))
    both = Image.new("RGB", (desktop.width + GAP + phone.width, HEIGHT), "white")
    both.paste(desktop)
    both.paste(phone, (desktop.width + GAP, 0))
    both.save(ROOT / "docs/images/preview.jpg", quality=88)
