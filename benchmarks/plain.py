"""Our jobs done with bare library calls, as a competent user would do them."""

import asyncio
import threading
from collections import deque
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
from aiohttp import web

import av.filter  # isort: skip  (After cv2, or the window hangs.)


def decoded(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)


def drain(items):
    deque(items, 0)


@contextmanager
def encoder(size=(1920, 1080), name="plain.mp4", sound=None, segment=None):
    """With our default settings. Gives a function that takes a frame, or a packet of `sound`."""
    layout, options, settings = None, {}, {"crf": "23", "preset": "veryfast"}
    if segment:
        layout, options = "segment", {"segment_time": str(segment), "segment_time_delta": "0.1"}
        settings |= {"g": str(30 * segment), "sc_threshold": "0"}
    with av.open(name, "w", layout, container_options=options) as output:
        video = output.add_stream("libx264", 30, settings)
        context = video.codec_context
        context.width, context.height, context.thread_type = *size, "AUTO"
        audio = sound and output.add_stream_from_template(sound)

        def write(item):
            if isinstance(item, av.Packet):
                item.stream = audio
                output.mux(item)
            else:
                item.pict_type = 0
                output.mux(video.encode(item))

        yield write
        output.mux(video.encode(None))


def transcode(path, *sizes, compose=lambda frame: frame, segment=None):
    """One decode, and an encode at each size, to which PyAV stretches. Sound is copied."""
    with av.open(path) as container, ExitStack() as stack:
        video, sound = container.streams.video[0], next(iter(container.streams.audio), None)
        video.codec_context.thread_type = "AUTO"
        names = [f"plain-{size[1]}{'-%d' if segment else ''}.mp4" for size in sizes]
        writers = [
            stack.enter_context(encoder(size, name, sound, segment))
            for size, name in zip(sizes, names, strict=True)
        ]
        for packet in container.demux():
            if packet.stream is video:
                for frame in map(compose, packet.decode()):
                    for write in writers:
                        write(frame)
            elif packet.size:
                for write in writers:
                    write(packet)


def composer(panels, size):
    """Gives a function that lays fixed panels out with FFmpeg's filters, on a blur if need be."""
    graph = av.filter.Graph()

    def chain(*steps):
        nodes = [graph.add(*step.split("=", 1)) if type(step) is str else step for step in steps]
        graph.link_nodes(*nodes)
        return nodes[-1]

    def build(frame):
        shape = {"width": frame.width, "height": frame.height, "format": frame.format}
        source = graph.add_buffer(**shape, time_base=frame.time_base)
        places = [2 * np.rint(np.multiply(panel.to, size * 2) / 2).astype(int) for panel in panels]
        covered = sum(np.prod(place[2:] - place[:2]) for place in places) == np.prod(size)
        split, parts = chain(source, f"split={len(panels) + (not covered)}"), []
        for number, (panel, place) in enumerate(zip(panels, places, strict=True)):
            (left, top, right, bottom), (width, height) = panel.from_, place[2:] - place[:2]
            crop = graph.add("crop", f"{right - left}:{bottom - top}:{left}:{top}")
            split.link_to(crop, number)
            parts.append(chain(crop, f"scale={width}:{height}"))
        if not covered:
            crop = graph.add("crop", f"ih*{size[0] / size[1]}:ih")
            split.link_to(crop, len(panels))
            large = f"scale={size[0]}:{size[1]}:flags=fast_bilinear"
            last = chain(crop, "scale=72:128:flags=fast_bilinear", "gblur=5", large)
            for part, place in zip(parts, places, strict=True):
                last = joined(graph.add("overlay", f"{place[0]}:{place[1]}"), last, part)
        else:
            last = joined(graph.add("vstack"), *parts) if parts[1:] else parts[0]
        chain(last, "setsar=1", "buffersink")
        graph.configure()

    def joined(node, *inputs):
        for number, given in enumerate(inputs):
            given.link_to(node, 0, number)
        return node

    def compose(frame):
        if not graph.configured:
            build(frame)
        graph.vpush(frame)
        return graph.vpull()

    return compose


@contextmanager
def picture_server(latest, size):
    """Answers each message on a WebSocket with `latest[0]` as a JPEG with a labelled box."""
    scaler = av.video.reformatter.VideoReformatter()

    async def view(request):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        async for _ in socket:
            image = scaler.reformat(latest[0], *size, "bgr24").to_ndarray()
            cv2.rectangle(image, (40, 40), (size[0] // 2, size[1] - 20), (110, 230, 70), 2)
            cv2.putText(image, "#1  99%", (40, 36), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
            jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            await socket.send_bytes(jpeg.tobytes())
        return socket

    application, loop = web.Application(), asyncio.new_event_loop()
    application.router.add_get("/socket", view)
    runner = web.AppRunner(application)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(runner.cleanup())
    loop.close()
