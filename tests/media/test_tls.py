"""Real TLS servers on loopback, with a certificate of our own."""

import subprocess
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from footage import process
from programs import RtspServer, ffmpeg, need, web_server

import streamsal
from streamsal import OutputError, SourceError
from streamsal.media.tls import tls_options

UNTRUSTED = "certificate is not trusted .*SSL_CERT_FILE"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    need("openssl")
    public, key = (str(tmp_path_factory.mktemp("tls") / name) for name in ("cert.pem", "key.pem"))
    command = ["openssl", "req", "-x509", "-nodes", "-out", public, "-keyout", key]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*command, "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    return public, key


class Site(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/watch":
            self.send_response(302)
            self.send_header("Location", "/hls/a.m3u8")
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


def publish_hls(options=""):
    Path("hls").mkdir()
    Path("hls/key").write_bytes(b"0123456789abcdef")
    Path("keys").write_text("key\nhls/key\n")
    video = "-f lavfi -i testsrc2=s=64x48:r=5:d=2 -pix_fmt yuv420p -g 5"
    ffmpeg(f"{video} -hls_time 1 -hls_playlist_type vod {options}", "hls/a.m3u8")


@pytest.mark.parametrize("path", ["a.mp4", "hls/a.m3u8", "watch"])
def test_a_server_is_read_only_if_trusted(certificate, path, monkeypatch):
    publish_hls()
    ffmpeg("-i hls/a.m3u8 -c copy", "a.mp4")
    with web_server(Site, certificate) as host:
        with pytest.raises(SourceError, match=UNTRUSTED):
            streamsal.process(f"https://me:sesame@{host}/{path}")
        monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
        assert streamsal.process(f"https://me:sesame@{host}/{path}").frames == 10
        with pytest.raises(SourceError, match=UNTRUSTED):  # It is not made out to this name.
            streamsal.process(f"https://{host.replace('127.0.0.1', 'localhost')}/{path}")
        with pytest.raises(SourceError, match="404"):
            streamsal.process(f"https://{host}/absent/{path}")


@pytest.mark.parametrize(
    "options", ["-hls_key_info_file keys", "-hls_flags single_file", "-hls_segment_type fmp4"]
)
def test_each_kind_of_playlist_is_read(certificate, options, monkeypatch):
    publish_hls(options)
    monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
    with web_server(Site, certificate) as host:
        assert streamsal.process(f"https://{host}/hls/a.m3u8").frames == 10


def test_a_server_is_published_to_only_if_trusted(certificate, clip, tmp_path, monkeypatch):
    need("mediamtx")
    with RtspServer(tmp_path, certificate) as server:
        with pytest.raises(OutputError, match=UNTRUSTED):
            process(clip, encode=f"rtmps://{server.rtmps}/live/key")
        monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
        assert process(clip, encode=f"rtmps://{server.rtmps}/live/key").frames == 25


def test_the_system_is_trusted_beside_the_named_file(certificate, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    system = Path(tls_options()["ca_file"]).read_bytes()
    monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
    both = Path(tls_options()["ca_file"]).read_bytes()
    assert b"CERTIFICATE" in system and system in both and Path(certificate[0]).read_bytes() in both
