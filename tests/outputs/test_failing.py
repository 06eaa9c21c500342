"""What is published follows ingest rules, and an output fails alone."""

import os
import resource
import subprocess
import threading
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from footage import DEMO, process, read_lines, read_times, small_video, write_video
from programs import eventually, ffmpeg, free_port, need, run

import streamsal
from streamsal import OutputError, Outputs


@pytest.mark.parametrize("protocol", ["rtmp", "rtsp"])
def test_publishing_has_sound_a_ceiling_and_keyframes_by_time(rtsp_server, protocol):
    noise = np.random.default_rng(0).integers(256, size=(150, 128, 128, 3), dtype=np.uint8)
    source = write_video("in.mkv", noise, times=[n / 25 + 0.36 * (n // 5) for n in range(150)])
    address = f"{protocol}://{getattr(rtsp_server, protocol)}/live/key"
    with streamsal.stream(source, outputs=Outputs(encode=address, crf=1)) as results:
        threading.Thread(target=list, args=[results]).start()
        eventually(rtsp_server.publications)
        with av.open(f"rtmp://{rtsp_server.rtmp}/live/key", timeout=30) as back:
            keyframes, heard = [], []
            for packet in back.demux():
                if packet.stream.type == "audio":
                    heard += [np.abs(frame.to_ndarray()).max() for frame in packet.decode()]
                elif packet.is_keyframe and len(keyframes := [*keyframes, packet.pts / 1000]) == 3:
                    break
        bitrate = results.stats.outputs[0].bitrate
    assert np.diff(keyframes) == pytest.approx(2, abs=0.41)
    assert len(heard) > 100 and max(heard) < 0.001 and bitrate < 700_000


@pytest.mark.parametrize("protocol", ["rtmp", "rtsp"])
def test_a_restarted_server_gets_the_stream_again_and_the_recording_loses_nothing(
    rtsp_server, protocol, caplog
):
    address = f"{protocol}://{getattr(rtsp_server, protocol)}/live/SECRET"
    write_video("short.mp4", [np.zeros((64, 64, 3), np.uint8)] * 25, audio=["aac"])
    ffmpeg("-stream_loop 120 -i short.mp4 -c copy", "long.mp4")
    outputs = Outputs(encode=address, overlay="kept.mp4", jsonl="kept.jsonl", gop=0.5)
    with streamsal.stream("long.mp4", outputs=outputs, live=True) as results:
        eventually(lambda: results.stats.outputs and results.stats.outputs[1].state == "writing")
        recording, published, _ = results.stats.outputs
        eventually(lambda: published.bytes)
        before = threading.active_count()
        for _ in range(2):
            rtsp_server.kill()
            eventually(lambda: published.state == "reconnecting" and published.dropped > 10)
            rtsp_server.__enter__()
            eventually(lambda: published.state == "writing" and rtsp_server.publications())
        with av.open(f"rtmp://{rtsp_server.rtmp}/live/SECRET", timeout=30) as back:
            assert back.streams.audio and len(list(islice(back.decode(video=0), 5))) == 5
        assert threading.active_count() <= before
    assert (recording.state, recording.dropped) == ("finished", 0)
    assert len(read_times("kept.mp4")) == results.stats.frames
    assert caplog.text.count("Reconnecting") == 2
    assert "SECRET" not in caplog.text + repr(results.stats)


def test_a_live_run_waits_for_a_server_that_is_not_up_yet(clip):
    outputs = Outputs(encode=f"rtmp://127.0.0.1:{free_port()}/live/key", overlay="kept.mp4")
    results = streamsal.stream(clip, outputs=outputs, live=True)
    with pytest.raises(OutputError, match="refused"):
        list(results)
    assert [output.state for output in results.stats.outputs] == ["finished", "failed"]
    assert read_times("kept.mp4")[-1] == pytest.approx(0.96)


def test_from_a_file_the_other_outputs_are_finished(clip, caplog):
    with pytest.raises(OutputError, match="/dev/full: No space"):
        process(clip, hints="/dev/full", jsonl="out.jsonl")
    assert len(read_lines("out.jsonl")) == 25 and "carries on" in caplog.text


def test_a_pipe_that_nobody_reads_costs_a_recording_nothing():
    os.mkfifo("pipe.ts")
    with open(os.open("pipe.ts", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        outputs = Outputs(overlay="kept.mkv", encode="pipe.ts", crf=1, size="180p")
        with streamsal.stream(DEMO, outputs=outputs, live=True) as results:
            eventually(lambda: results.stats.outputs and results.stats.outputs[1].dropped > 5)
            os.set_blocking(pipe.fileno(), True)
            reader = threading.Thread(target=pipe.read)
            reader.start()
        reader.join()
    assert len(read_times("kept.mkv")) == results.stats.frames


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts"])
def test_a_full_disk_leaves_a_recording_playable(name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, 90_000))

    arguments = "--live", "--encode", name, "--bitrate", "400k", "--jsonl", "out.jsonl"
    done = run(small_video("in.mp4", 90), *arguments, preexec_fn=limit)
    assert done.returncode == 1 and f"{name}: File too large. The rest" in done.stderr
    assert read_lines("out.jsonl")[-1]["frame"] == 89 and Path(name).stat().st_size == 90_000
    with av.open(name) as kept:
        assert len(list(islice(kept.decode(video=0), 10))) == 10


@pytest.mark.parametrize("outputs", [["out.mp4"], ["{time}.mov", "--segment", 1]])
def test_a_full_disk_leaves_an_mp4_of_a_file_playable(outputs):
    need("unshare")
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=3m none small && "$@"; code=$?; cp -r small kept; exit $code'
    on_a_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*on_a_small_disk[:3], "true"], capture_output=True).returncode:
        pytest.skip("this system allows no mount of one's own")
    noise = np.random.default_rng(0).integers(256, size=(150, 160, 160, 3), dtype=np.uint8)
    source = write_video("in.mp4", noise, audio=["aac"])
    arguments = "--crf", 1, "--encode", f"small/{outputs[0]}", *outputs[1:]
    done = run(source, *arguments, before=on_a_small_disk)
    assert done.returncode == 1 and "No space left on device" in done.stderr
    frames = 0
    for path in Path("kept").glob("*.partial.*"):
        with av.open(path) as kept:  # The last segment may hold nothing but sound.
            frames += sum(1 for video in kept.streams.video for _ in kept.decode(video))
    assert 30 < frames < 150
