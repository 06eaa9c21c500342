import pytest

from streamsal.media.addresses import redacted, scrubbed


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
