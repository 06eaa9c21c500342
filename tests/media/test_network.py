import socket
import subprocess
import time
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from footage import demo_images, read_lines, read_times, write_video
from programs import eventually, free_port, has_lines, need, run, running, web_server

import streamsal
from streamsal import Outputs, SourceError


def first(count, address, **options):
    with streamsal.stream(address, **options) as results:
        return list(islice(results, count))


def test_a_file_behind_a_url_is_a_file(own_clip, clip_results):
    with web_server(SimpleHTTPRequestHandler) as host:
        results = list(streamsal.stream(f"http://{host}/own.mp4"))
        with pytest.raises(SourceError, match="404"):
            streamsal.stream(f"http://{host}/absent.mp4")
    assert [r.to_dict() for r in results] == [r.to_dict() for r in clip_results]


def test_an_index_at_the_end_needs_no_range_requests():
    write_video("late-index.mov", options={"crf": "1"})
    with web_server(SimpleHTTPRequestHandler) as host:
        assert streamsal.process(f"http://{host}/late-index.mov").frames == 25


def test_mjpeg_is_timed_by_arrival_and_reopened():
    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for image in demo_images()[:10]:
                    data = cv2.imencode(".jpg", image)[1].tobytes()
                    head = "--frame\r\nContent-Type: image/jpeg\r\n"
                    head += f"Content-Length: {len(data)}\r\n\r\n"
                    self.wfile.write(head.encode() + data + b"\r\n")
                    time.sleep(0.1)

    with web_server(Camera) as host:
        results = first(14, f"http://{host}/video")
    assert np.median(np.diff([result.time for result in results])) > 0.07
    assert results[-1].latency_ms is not None


def test_rtsp_survives_losing_its_publisher(rtsp_server, clip):
    publisher = rtsp_server.publish(clip, "locked")
    address = f"rtsp://reader:sesame@{rtsp_server.rtsp}/locked"
    with running(address, "--jsonl", "out.jsonl", "--encode", "out.mkv") as process:
        eventually(has_lines("out.jsonl", 20))
        publisher.kill()
        time.sleep(1)
        before = len(read_lines("out.jsonl"))
        rtsp_server.publish(clip, "locked")
        eventually(has_lines("out.jsonl", before + 20))
        process.terminate()
        messages = process.communicate()[1]
    assert "Reconnecting" in messages and "sesame" not in messages
    assert b"sesame" not in Path("out.mkv").read_bytes() + Path("out.jsonl").read_bytes()
    for times in [line["time"] for line in read_lines("out.jsonl")], read_times("out.mkv"):
        assert np.diff(times).min() > 0 and np.diff(times).max() > 1
    with av.open("out.mkv") as output:
        assert len(output.streams.audio) == 1


def test_a_wrong_password_is_named_but_not_shown(rtsp_server, clip):
    rtsp_server.publish(clip, "locked")
    address = f"rtsp://reader:hunter2@{rtsp_server.rtsp}/locked"
    with pytest.raises(SourceError, match="password") as caught:
        streamsal.stream(address)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


@pytest.mark.parametrize("protocol", ["rtsp", "rtmp"])
def test_publishes_and_reads_back(rtsp_server, clip, protocol):
    rtsp_server.publish(clip, "open")
    address = f"{protocol}://{getattr(rtsp_server, protocol)}/live/key"
    with running(f"rtsp://{rtsp_server.rtsp}/open", "--encode", address):
        eventually(lambda: rtsp_server.publications() == 2)
        assert all(result.objects for result in first(10, address))


@pytest.mark.parametrize(("protocol", "interrupted"), [("rtsp", False), ("rtmp", True)])
def test_a_server_that_stops_reading_does_not_hang_the_run(rtsp_server, protocol, interrupted):
    # Noise at top quality soon fills the socket's buffers.
    noise = np.random.default_rng(0).integers(256, size=(250, 180, 320, 3), dtype=np.uint8)
    address = f"{protocol}://{getattr(rtsp_server, protocol)}/live/key"
    arguments = (
        write_video("noise.mp4", noise),
        "--encode",
        address,
        "--crf",
        1,
        "--maxrate",
        "900M",
    )
    with running(*arguments, "--jsonl", "out.jsonl") as process:
        eventually(rtsp_server.publications)
        rtsp_server.freeze()
        if interrupted:
            time.sleep(4)
        else:
            assert "no answer. Reconnecting" in process.stderr.readline()
        process.terminate()
        assert process.wait(30) == 143
    assert read_lines("out.partial.jsonl")


def test_udp_goes_out_and_comes_in():
    address = f"udp://127.0.0.1:{free_port()}"
    with running("--demo", "--encode", address, "--jsonl", "sent.jsonl"):
        eventually(has_lines("sent.partial.jsonl", 1))
        assert first(5, address)[-1].objects


def test_live_hls_is_paced(clip):
    need("ffmpeg")
    command = ["ffmpeg", "-v", "quiet", "-nostdin", "-stream_loop", "5", "-i", clip, "-c", "copy"]
    subprocess.run(
        [*command, "-hls_time", "1", "-hls_flags", "omit_endlist", "live.m3u8"], check=True
    )
    with web_server(SimpleHTTPRequestHandler) as host:
        results = first(20, f"http://{host}/live.m3u8")
    assert results[-1].latency_ms is not None and results[-1].frame < 45


def test_refusal_and_silence_are_told_apart():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/cam"
        with pytest.raises(SourceError, match="refused"):
            streamsal.stream(address)
        silent.listen()
        with pytest.raises(SourceError, match="no answer"):
            streamsal.stream(address)


def test_a_stream_key_stays_out_of_messages(clip):
    address = f"rtmp://127.0.0.1:{free_port()}/live/SECRET"
    done = run(clip, "--encode", address)
    assert done.returncode == 1 and "refused" in done.stderr
    assert "SECRET" not in done.stderr + run("--crf", address).stderr + repr(
        Outputs(encode=address)
    )
