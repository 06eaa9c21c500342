import os
from pathlib import Path

import pytest

from streamsal.cli.main import main
from streamsal.media.addresses import redacted, scrubbed, shown


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://user:SECRET@host:554/cam",
        "rtsp://user:a@SECRET@host/cam",
        "rtsp://user:SECRET/a#b@host/cam",
        "rtsp://host/user=admin&password=SECRET",
        "rtmp://host/live/SECRET",
        "http://host/SECRET/clip.mp4?token=SECRET",
        "http://host/cam?user=a@b&pwd=SECRET",
        "udp://host:1?key=SECRET",
    ],
)
def test_secrets_are_removed(address):
    assert "SECRET" not in redacted(address) + scrubbed(f"cannot use '{address}': no")


def test_what_identifies_the_source_stays():
    assert redacted("rtsp://user:pass@host:554/cam") == "rtsp://host:554/…"
    assert scrubbed("http://host/clip.mp4: gone") == "http://host/clip.mp4: gone"


@pytest.mark.parametrize(
    "address",
    [
        " rtsp://me:SECRET@127.0.0.1:1/cam",
        "'rtsp://me:SECRET too@127.0.0.1:1/cam'",
        "rtsp:/me:SECRET@127.0.0.1:1/cam",
        "rtsp//me:SECRET@127.0.0.1:1/cam",
        "rtsp:\\\\me:SECRET@127.0.0.1:1\\cam",
        "me:SECRET@127.0.0.1:1/cam",
        "me:a/SECRET@localhost",
        "rtmp:/127.0.0.1:1/live/SECRET",
        "127.0.0.1/cam?password=SECRET",
        "live.example.invalid/app/SECRET",
    ],
)
@pytest.mark.parametrize("before", ["", "a.mp4", "--demo --encode", "--demo --crf"])
def test_a_mistyped_address_keeps_its_secrets(address, before, capsys):
    assert main([*before.split(), address, "--jsonl", "out/{stem}/boxes"]) in (1, 2)
    errors = capsys.readouterr().err
    assert "mistyped address" in errors and "SECRET" not in errors and not os.listdir()


def test_names_of_files_are_shown():
    Path("12:30@home.mp4").touch()
    names = ["12:30@home.mp4", "logo@2x.png", "2024.01.31/clip.mp4", "C:\\me@home\\a.mp4"]
    assert [shown(name) for name in names] == names
