"""Sound stays with its video through joins, jumps, changes of form and reconnections."""

import re
import socket
import struct
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import av
import numpy as np
import pytest
from footage import process, read_lines, read_times
from programs import ffmpeg

import streamsal
from streamsal import Outputs
from streamsal.media.read.opening import open_source
from streamsal.media.write.encoders import choose_encoding
from streamsal.media.write.muxer import Muxer, Outlet
from streamsal.media.write.planes import Composition, render

FLASH = "color=s=64x48:r=5:d={},geq=lum='16+200*between(T,0.59,0.61)':cb=128:cr=128"
BEEP = "aevalsrc='0.8*sin(6000*t)*between(t,0.6,0.7)':s=48000:d={}"


def part(options="", video=2, sound=2, layout="mpegts"):
    """A recording with a flash and a beep at 0.6 s."""
    inputs = f'-f lavfi -i "{FLASH.format(video)}" -f lavfi -i "{BEEP.format(sound)}"'
    ffmpeg(f"{inputs} -pix_fmt yuv420p -c:v libx264 -c:a aac {options} -f {layout}", "part")
    return Path("part").read_bytes()


def flashes(path):
    with av.open(path) as container:
        return [
            f.time for f in container.decode(video=0) if f.to_ndarray(format="gray").mean() > 99
        ]


def beeps(path):
    """When each begins: by the stamps, and for a player that lays the packets back to back."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    [rate] = {frame.rate for frame in frames}
    assert len({frame.layout.name for frame in frames}) == 1
    stamps = np.concatenate([frame.time + np.arange(frame.samples) / rate for frame in frames])
    wave = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(wave) > 0.15 * np.abs(wave).max())
    starts = loud[np.diff(loud, prepend=-rate) > rate / 10]
    return stamps[starts], stamps[0] + starts / rate


def assert_in_step(path, count):
    assert len(flashes(path)) == count
    for heard in beeps(path):
        assert heard == pytest.approx(flashes(path), abs=0.05)


JOINS = {
    "short sound": lambda: [part(sound=1.7)] * 4,
    "very short sound": lambda: [part(sound=0.8)] * 3,
    "forward": lambda: [part(), part("-output_ts_offset 3600"), part("-output_ts_offset 60")],
    "a silent part": lambda: [part(), part("-vf lutyuv=y=16", sound=0.01), part()],
    "rate falls": lambda: [part(video=6, sound=6), part("-ar 16000 -ac 2"), part()],
    "rate rises": lambda: [part("-ar 16000", video=6, sound=6), part(), part("-ac 6")],
    "codec changes": lambda: [part(video=6, sound=6), part("-c:a mp2"), part("-c:a ac3"), part()],
    "from MP2": lambda: [part("-c:a mp2"), part("-ar 44100")],
}


@pytest.mark.parametrize("join", JOINS)
def test_joined_recordings_stay_in_step(join):
    parts = JOINS[join]()
    Path("in.ts").write_bytes(b"".join(parts))
    process("in.ts", encode="o.mp4", overlay="o.webm", jsonl="o.jsonl")
    for name in "o.mp4", "o.webm":
        assert_in_step(name, len(parts) - (join == "a silent part"))
    times = [line["time"] for line in read_lines("o.jsonl")]
    assert np.diff(times) == pytest.approx(0.2, abs=1e-4)
    assert np.diff(read_times("o.mp4")) == pytest.approx(np.diff(times), abs=1e-4)


def test_sound_that_outlasts_its_part_is_kept_whatever_the_outputs():
    Path("in.ts").write_bytes(part(sound=3) * 3)
    process("in.ts", encode="o.mp4", jsonl="o.jsonl")
    assert_in_step("o.mp4", 3)
    assert np.diff(flashes("o.mp4")) == pytest.approx(3, abs=0.05)
    assert [result.to_dict() for result in streamsal.stream("in.ts")] == read_lines("o.jsonl")


def test_a_jump_does_not_end_the_duration():
    Path("in.ts").write_bytes(part() + part("-output_ts_offset 3600"))
    assert streamsal.process("in.ts", duration=3).frames == 15


@pytest.mark.parametrize("layout", ["mpegts", "matroska"])
def test_a_gap_in_the_video_alone_is_no_jump(layout):
    Path("in").write_bytes(
        part("-vf select=not(between(t\\\\,1\\\\,14)) -fps_mode vfr", 15, 15, layout)
    )
    assert [result.time for result in streamsal.stream("in")][-1] == pytest.approx(14.8)


def test_steady_sound_in_a_transport_stream_is_copied():
    Path("in.ts").write_bytes(part())
    process("in.ts", encode="o.mkv")
    with av.open("in.ts") as given, av.open("o.mkv") as written:
        expected = [bytes(packet)[7:] for packet in given.demux(audio=0) if packet.size]
        assert [bytes(packet) for packet in written.demux(audio=0) if packet.size] == expected


@pytest.mark.parametrize("name", ["o.mp4", "o.mov", "o.flv", "o.ts"])
def test_a_live_transport_stream_is_recorded_with_its_sound(name):
    Path("in.ts").write_bytes(part(video=1, sound=1))
    streamsal.process("in.ts", outputs=Outputs(encode=name), live=True)
    assert beeps(name)[0] - read_times(name)[0] == pytest.approx([0.6], abs=0.05)


def test_frames_before_zero_are_written_too():
    x265 = "-c:v libx265 -x265-params log-level=none:keyint=10:b-adapt=0"
    ffmpeg(f"-f lavfi -i testsrc2=s=160x90:r=10:d=3 {x265}", "whole.mp4")
    ffmpeg("-i whole.mp4 -ss 0.35 -c copy -copyinkf -movflags negative_cts_offsets", "cut.mp4")
    data = bytearray(Path("cut.mp4").read_bytes())
    struct.pack_into(">IIi", data, data.index(b"elst") + 8, 1, 2600, 500)  # a single early edit
    Path("cut.mp4").write_bytes(data)
    assert read_times("cut.mp4")[0] < 0
    process("cut.mp4", encode="o.mp4", jsonl="o.jsonl")
    assert read_times("o.mp4") == pytest.approx([line["time"] for line in read_lines("o.jsonl")])


@contextmanager
def sender(*connections):
    """A server that sends each caller the next of these, each a list of chunks 0.1 s apart."""
    done = threading.Event()

    def serve():
        with suppress(OSError):
            for chunks in connections:
                with server.accept()[0] as connection:
                    for chunk in chunks:
                        connection.sendall(chunk)
                        if done.wait(0.1):
                            return

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        done.set()


def recorded(address, until):
    """Every frame of a live source, none dropped, with their sound, as the writer would get it."""
    stop, frames = threading.Event(), []
    source = open_source(address, stop, with_tracks=True)
    with closing(source.frames()) as arriving:
        while not until(frames):
            frames.append(next(arriving))
    encoding = choose_encoding(Path("o.mp4"), None, None, None, "veryfast", roi=False)
    muxer = Muxer(Outlet(Path("o.mp4")), encoding, source.facts)
    muxer.start(frames[0].size, frames[0].colour, frames[0].pixel_aspect, keep_location=False)
    whole = Composition((64, 48), [((0, 0, 64, 48),) * 2])
    for frame in frames:
        muxer.carry(frame.packets)
        muxer.write(render(frame, whole, frame.colour), frame)
    muxer.close(source.facts.last_packets)
    return frames


def test_sound_stays_in_step_across_reconnections_whatever_its_form():
    with sender([part()], [part("-ar 16000 -ac 2")], [part("-c:a mp2")], [part()]) as address:
        recorded(address, lambda frames: len(frames) == 40)
    assert_in_step("o.mp4", 4)


def test_a_live_jump_is_taken_out():
    with sender([part() + part("-output_ts_offset 8") + part()]) as address:
        frames = recorded(address, lambda frames: len(frames) == 30)
    assert_in_step("o.mp4", 3)
    assert frames[-1].time < 9


def test_sound_that_first_comes_after_a_reconnection_is_named(caplog):
    with sender([part("-an")], [part()]) as address:
        recorded(address, lambda frames: len(frames) == 12)
    assert "with sound that it lacked at the start, which is left out" in caplog.text


def test_video_that_stops_while_sound_goes_on_is_a_stall(caplog):
    data = part("-max_interleave_delta 100000", video=7, sound=20)
    packets = [data[n : n + 188] for n in range(0, len(data), 188)]
    sound = [packet for packet in packets if int.from_bytes(packet[1:3]) & 0x1FFF == 0x101]
    with sender([data, *[b"".join(sound[-20:])] * 600]) as address:
        streamsal.process(address, duration=8)
    assert "the video has stalled" in caplog.text


def test_sound_that_jumps_alone_carries_on():
    data = bytearray(part(video=4, sound=4))
    headers = [found.start() for found in re.finditer(b"\0\0\1\xc0", data)]
    for start in headers[1:]:
        data[start + 10] += 1  # The stamp is 47 s later.
    Path("in.ts").write_bytes(data)
    process("in.ts", encode="o.mp4")
    assert_in_step("o.mp4", 1)
