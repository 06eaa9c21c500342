"""Real programs and servers, on this machine only."""

import json
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path

import cv2
import pytest

COMMAND = [sys.executable, "-m", "streamsal"]
VIRTUAL_CAMERA = Path(__file__).parent / "virtual-camera" / "run"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def ffmpeg(arguments, *paths):
    need("ffmpeg")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *shlex.split(arguments), *paths]
    subprocess.run(command, check=True)


def run(*arguments, before=(), **options):
    command = [*before, *COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def running(*arguments, before=(), **options):
    command = [*before, *COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def with_camera(clip, size="640x360"):
    need("cc", "ffmpeg")
    return [str(VIRTUAL_CAMERA), "--size", size, str(clip), "--"]


def eventually(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def has_lines(path, count):
    return lambda: Path(path).exists() and Path(path).read_text().count("\n") >= count


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def web_server(handler, certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def mjpeg_camera(images, rate=10):
    """A handler for `web_server`. Every path but /absent gives the images again and again."""
    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/absent"):
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for jpeg in cycle(jpegs):
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
                    time.sleep(1 / rate)

        def log_message(self, *_):
            pass

    return Camera


def preview_address(process):
    return next(line for line in process.stderr if line.startswith("Preview: ")).split()[1]


@contextmanager
def chromium():
    need("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )


class RtspServer:
    """mediamtx with RTSP and RTMP. The path `locked` is read with reader:sesame."""

    def __init__(self, folder, certificate=None):
        self.rtsp, self.rtmp, self.rtmps = (f"127.0.0.1:{free_port()}" for _ in range(3))
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^(live/|open)"}]
        settings = {
            "rtspAddress": self.rtsp,
            "rtspTransports": ["tcp"],
            "rtmpAddress": self.rtmp,
            "paths": {"all_others": {}},
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": "reader", "pass": "sesame", "permissions": [{"action": "read"}]},
            ],
        } | dict.fromkeys(["hls", "webrtc", "srt"], False)
        if certificate:
            settings |= {"rtmpEncryption": "optional", "rtmpsAddress": self.rtmps}
            settings |= {"rtmpServerCert": certificate[0], "rtmpServerKey": certificate[1]}
        self._log, path = folder / "mediamtx.log", folder / "mediamtx.yml"
        path.write_text(json.dumps(settings))
        self._settings, self._processes = path, []

    def __enter__(self):
        """Starts it, or starts it again on the same ports."""
        with self._log.open("w") as log:
            command = ["mediamtx", self._settings]
            self._processes.insert(0, subprocess.Popen(command, stdout=log, cwd=self._log.parent))
        eventually(lambda: "[RTMP]" in self._log.read_text())
        return self

    def kill(self):
        self._processes[0].kill()
        self._processes[0].wait()

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def freeze(self):
        self._processes[0].send_signal(signal.SIGSTOP)

    def publications(self):
        return self._log.read_text().count("is publishing")

    def publish(self, clip, path):
        before = self.publications()
        command = ["ffmpeg", "-v", "quiet", "-nostdin", "-re", "-stream_loop", "-1", "-i", clip]
        command += ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
        self._processes.append(subprocess.Popen([*command, f"rtsp://{self.rtsp}/{path}"]))
        eventually(lambda: self.publications() > before)
        return self._processes[-1]
