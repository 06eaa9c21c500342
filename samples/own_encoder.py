"""Gives your own PyAV encoder a region of interest: python own_encoder.py VIDEO OUT.mp4"""

import sys

import av

import streamsal

detector = streamsal.Detector()
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w") as output:
    original = source.streams.video[0]
    video = output.add_stream("libx264", original.average_rate, {"preset": "veryfast"})
    video.codec_context.width = original.codec_context.width
    video.codec_context.height = original.codec_context.height
    for frame in source.decode(original):
        result = detector.update(frame.to_ndarray(format="bgr24"), frame.time)
        frame.pict_type = av.video.frame.PictureType.NONE  # Let the encoder choose.
        output.mux(video.encode(streamsal.attach_roi(frame, streamsal.qp_map(result))))
    output.mux(video.encode(None))
