"""The preview's server, as a client of its own sees it."""

import os
import pty
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from itertools import islice
from urllib.parse import urlsplit

import aiohttp
import cv2
import numpy as np
import pytest
from footage import demo_images, write_video
from programs import (
    eventually,
    free_port,
    mjpeg_camera,
    preview_address,
    printed,
    run,
    running,
    web_server,
)
from viewers import Client

import streamsal
from streamsal import OutputError, Outputs, Preview, UsageError
from streamsal.preview import server, viewer

SHOW = {"do": "show", "source": 0, "views": ["box", "roi", "mask", "gaze"], "width": 640}


@pytest.fixture
def preview():
    with Preview() as preview:
        yield preview


@pytest.fixture
def results(preview):
    with (
        web_server(mjpeg_camera(demo_images()[:5], rate=25)) as host,
        streamsal.stream(f"http://{host}/", outputs=Outputs(preview=preview)) as results,
    ):
        next(results)
        yield results


def get(address, path=None, body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=40)
    try:
        connection.request("GET", parts.path if path is None else path, body, headers)
        return connection.getresponse()
    finally:
        connection.close()


def test_every_request_needs_the_token(preview):
    own = urlsplit(preview.address)
    assert own.hostname == "127.0.0.1" and get(preview.address).status == 200
    assert get(preview.address, own.path[:-1]).status == 302
    for path in "/", "/main.js", "/socket", f"/{'0' * 32}/", own.path[:-2] + "/", f"/x{own.path}":
        assert get(preview.address, path).status == 403
    for name in "../server.py", "%2e%2e/server.py", "..", "absent.js", "a" * 300 + ".js":
        assert get(preview.address, own.path + name).status == 404
    with Preview() as other:
        assert get(other.address, own.path).status == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),  # through a tunnel
        ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Long": "x" * 9000}, 400),
        ({"body": "x"}, 413),
    ],
)
def test_hosts_origins_and_sizes_are_checked(preview, headers, status, capfd):
    assert get(preview.address, **headers).status == status
    assert capfd.readouterr().err == ""


def test_viewers_and_messages_are_limited(preview):
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(preview.address)) for _ in range(server.MOST_VIEWERS)]
        with Client(preview.address) as extra:
            assert extra.receive("CLOSE") == aiohttp.WSCloseCode.TRY_AGAIN_LATER
        clients[0].send(" " * (server.LONGEST_MESSAGE + 1))
        assert clients[0].receive("CLOSE") == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
        eventually(lambda: preview.viewers == server.MOST_VIEWERS - 1)
    eventually(lambda: preview.viewers == 0)


def test_a_viewer_that_stops_answering_loses_its_place(preview, monkeypatch):
    monkeypatch.setattr(server, "_HEARTBEAT", 0.2)
    with Client(preview.address) as client:
        client.receive("TEXT")
        eventually(lambda: preview.viewers == 0)


def test_idle_connections_make_way(preview):
    place = "127.0.0.1", urlsplit(preview.address).port
    with Client(preview.address) as client, ExitStack() as stack:
        idle = []
        for _ in range(server.MOST_CONNECTIONS + 5):
            idle.append(stack.enter_context(socket.create_connection(place, 40)))
            assert get(preview.address).status == 200
        assert idle[0].recv(1) == b""
        assert "knows" in client.refusal({})


def test_bad_requests_are_refused_and_the_run_goes_on(preview, results):
    def zone(box, kind="ignore"):
        return {"do": "add", "source": 0, "kind": kind, "box": box}

    boxes = ["", "1,2,3", "9,9,9,9", "900,0,950,10", "0,0,101%,5", "100%,0,9999,9", "90%,0,10,10"]
    bad = [*map(zone, [*boxes, [0, 0, 9, 9]]), zone("0,0,9,9", "follow"), "{", "[" * 1000, [], None]
    bad += [
        {"do": "follow", "source": 0, "picture": 0, "at": [x, 0]} for x in (1, -1, float("nan"))
    ]
    with Client(preview.address) as client:
        client.send(SHOW)
        client.receive("BINARY")
        for message in bad:
            assert client.refusal(message), message
        assert not client.receive("TEXT")["sources"][0]["zones"]
        for box in "5,5,5.001,5.001", "639.999,359.999,9999,9999", "0,0,100%,100%":
            client.send(zone(box))
            client.send(zone(box, "protect"))
        for number in range(61):
            client.send(zone(f"{number},0,99,9"))
        assert "up to 64" in client.refusal(zone("0,0,5,5"))
        result = next(result for result in results if len(result.ignored) == 64)
        assert (0, 0, 640, 360) in result.protected
        client.send(SHOW)
        assert client.receive("BINARY")


def test_nothing_is_drawn_unless_it_is_asked_for(preview, results, monkeypatch):
    drawn, draw = [], viewer.picture
    monkeypatch.setattr(viewer, "picture", lambda *given: drawn.append(1) or draw(*given))
    assert len(list(islice(results, 5))) == 5 and not drawn
    with Client(preview.address) as client:
        client.send(SHOW | {"width": 320})
        jpeg = np.frombuffer(client.receive("BINARY")[12:], np.uint8)
        assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape == (180, 320, 3)
        assert len(list(islice(results, 5))) == 5 and len(drawn) == 1


def test_a_viewer_that_never_reads_holds_up_nobody(preview, results):
    with Client(preview.address) as stalled, Client(preview.address) as other:
        eventually(lambda: preview.viewers == 2)
        transport = next(iter(preview._viewers.values())).transport
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
        while transport.get_write_buffer_size() < 2**16:
            stalled.send(SHOW)
            next(results)
        for _ in islice(results, 3):
            other.send(SHOW)
            assert other.receive("BINARY")
        preview.close()
    assert next(results)


def test_a_file_that_is_only_previewed_plays_whole_at_its_own_speed(clip, capsys):
    threads, started = threading.active_count(), time.monotonic()
    assert streamsal.process(clip, outputs=Outputs(preview=0)).frames == 25
    assert time.monotonic() - started > 0.96
    with pytest.raises(ConnectionRefusedError):
        get(capsys.readouterr().err.split()[1])
    eventually(lambda: threading.active_count() <= threads)


def test_a_bad_place_is_refused_before_any_work(preview, clip):
    taken = urlsplit(preview.address).port
    done = run(clip, "--preview", taken, "--jsonl", "out/lines.jsonl")
    assert done.returncode == 1 and "port is in use" in done.stderr and not os.listdir()
    with pytest.raises(OutputError, match="port is in use"):
        streamsal.stream(clip, outputs=Outputs(preview=f"localhost:{taken}"))
    for place in "", "http", "65536", "-1", ":80", "a b:80", True:
        with pytest.raises(UsageError, match=r"\[HOST:\]PORT"):
            streamsal.process(clip, outputs=Outputs(preview=place))
    with pytest.raises(UsageError, match="cluster"):
        streamsal.batch([clip], outputs=Outputs(preview=0), cluster=f"127.0.0.1:{free_port()}")


def test_only_a_preview_loads_the_web_library(clip):
    command = [sys.executable, "-X", "importtime", "-m", "streamsal", clip, "--duration", "0.1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert len(printed(done)) == 3 and "aiohttp" not in done.stderr
    assert "add --preview 8080" in done.stderr


def read_until(terminal, wanted):
    text = b""
    while wanted.encode() not in text:
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 4096)
    return text.decode(errors="replace")


@pytest.fixture
def terminal():
    ends = pty.openpty()
    yield ends
    for end in ends:
        with suppress(OSError):
            os.close(end)


def test_the_demo_on_a_terminal_with_no_display_ends_in_a_next_step(terminal):
    screen, device = terminal
    with running("--demo", "--duration", 0.2, stdout=device, stderr=device) as process:
        text = read_until(screen, "print the boxes")
        assert process.wait(30) == 0
    assert "streamsal --demo --preview 8080" in text and '"frame"' not in text
    assert len(printed(run("--demo", "--duration", 0.2))) == 5


def test_on_a_terminal_a_file_plays_again_for_a_late_viewer(terminal):
    screen, device = terminal
    clip = write_video("short.mp4", demo_images()[:8])
    with (
        running(clip, "--preview", 0, "--quiet", stderr=device),
        Client(read_until(screen, "\n").split()[1]) as client,
    ):
        eventually(lambda: client.receive("TEXT")["sources"])
        for number in range(9):  # one more than it has
            client.send(SHOW)
            client.receive("BINARY")
            if not number:
                client.send({"do": "add", "source": 0, "kind": "ignore", "box": "0,0,9,9"})
        [source] = client.receive("TEXT")["sources"]
        assert source["options"] == "--ignore 0,0,9,9"


def test_a_photo_stays_up_and_is_looked_at_again_for_a_new_zone():
    cv2.imwrite("photo.png", demo_images()[0])
    with (
        running("photo.png", "--preview", 0) as process,
        Client(preview_address(process)) as client,
    ):
        eventually(lambda: [s["state"] for s in client.receive("TEXT")["sources"]] == ["finished"])
        client.send(SHOW)
        before = client.receive("BINARY")[12:]
        client.send({"do": "add", "source": 0, "kind": "ignore", "box": "0,0,100%,100%"})
        client.send(SHOW)
        assert client.receive("BINARY")[12:] != before


def test_the_progress_display_names_each_camera(terminal):
    screen, device = terminal
    with web_server(mjpeg_camera(demo_images()[:2])) as host:
        cameras = [f"http://me:sesame@{host}/{path}" for path in "ab"]
        with running(*cameras, "--preview", 0, stderr=device, env=os.environ | {"TERM": "xterm"}):
            text = read_until(screen, "dropped") + read_until(screen, "#2")
    assert f"http://{host}/… #1" in text and "sesame" not in text
