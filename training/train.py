"""Trains the network from ImageNet weights and writes it as ONNX. Run it again to resume.

python training/train.py DATA

The first stage learns subjects on small crops. The second adds whole frames, with gaze, faces
and text. Each core trains the same shared weights without locks (Hogwild, Niu et al. 2011),
which for a network this small is faster than splitting each convolution between cores.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from export import export
from lettering import lines
from losses import face_loss, gaze_loss, subject_loss, text_loss
from moving import MovingExamples
from network import Network
from targets import face_target, gaze_target, text_target

SUBJECT_STEPS = 30000
BATCH, FRAME_BATCH, MASKED_FRAMES = 16, 10, 4
SIZES = [(192, 192), (224, 128), (224, 160), (128, 128), (160, 224), (256, 192)]  # width, height
SIZE_ODDS = [0.15, 0.25, 0.2, 0.2, 0.1, 0.1]
CROP_SIZES = [(128, 128), (160, 160), (192, 128), (160, 128), (128, 192), (128, 160)]
FRAME_SIZES, FRAME_ODDS = [(384, 224), (320, 256), (224, 320)], [0.7, 0.22, 0.08]
MOVING_SHARE = 0.5  # of the batches of subjects
FRAME_SHARE = 0.6  # of the second stage's batches
PEAK_RATES = [(2e-4, 3e-3, 0), (1.2e-4, 8e-4, 4e-3)]  # by stage: the encoder, subjects, attention
STALE = 4  # A gradient that others have overtaken by more steps than this is dropped.
REPORT_EVERY = 250
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
NORMALISE = np.column_stack([np.diag(1 / 255 / STD)[:, ::-1], -MEAN / STD])  # from BGR bytes


def stacked(arrays):
    return torch.from_numpy(np.stack(list(arrays)))


def normalised(images):
    rgb = (cv2.transform(image.astype(np.float32), NORMALISE) for image in images)
    return stacked(rgb).permute(0, 3, 1, 2)


def subject_losses(network, source):
    random = source.random
    if random.random() < MOVING_SHARE:
        draw, size = source.draw_moving, source.pick(CROP_SIZES)
    else:
        draw, size = source.draw, SIZES[random.choice(len(SIZES), p=SIZE_ODDS)]
    # Mixing in plain examples keeps batch statistics alike for both kinds.
    drawn = [(draw if n % 8 else source.draw)(size) for n in range(BATCH)]
    images, masks, motion = zip(*drawn, strict=True)
    with half_precision():
        outputs = network.subject(*network.trunk(normalised(images), stacked(motion)[:, None]))
    return {"subject": subject_loss(*outputs, stacked(masks)[:, None] / 255)}


def frame_losses(network, source):
    size = FRAME_SIZES[source.random.choice(len(FRAME_SIZES), p=FRAME_ODDS)]
    frames = [source.draw_frame(size, n < MASKED_FRAMES) for n in range(FRAME_BATCH)]
    with half_precision():
        features = network.trunk(normalised(frame.image for frame in frames))
        gaze, faces, text = network.attention(*features)
        subject = network.subject(*(level[:MASKED_FRAMES] for level in features))
    masks = stacked(frame.mask for frame in frames[:MASKED_FRAMES])[:, None] / 255
    return {
        "whole subject": 0.5 * subject_loss(*subject, masks),
        "gaze": 0.4 * gaze_loss(gaze, stacked(map(gaze_target, frames))),
        "faces": 0.6 * face_loss(faces, stacked(map(face_target, frames))),
        "text": 0.5 * text_loss(text, stacked(map(text_target, frames))),
    }


def half_precision():
    return torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())


def learning_rates(step, steps):
    """Each stage warms up, holds, and falls to nearly nothing."""
    stage = int(step >= SUBJECT_STEPS)
    first, last = (SUBJECT_STEPS, steps) if stage else (0, SUBJECT_STEPS)
    share = min((step - first + 1) / 150, 1, 1.6 * (last - step) / (last - first) + 0.005)
    return [peak * share for peak in PEAK_RATES[stage]]


def work(network, clock, options, source, leads):
    """One core's loop. `clock` counts the steps of all; the core that `leads` saves."""
    groups = [[], [], []]
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            groups[0 if "encoder" in name else 2 if "attention" in name else 1].append(weight)
    optimiser = torch.optim.AdamW([{"params": g} for g in groups], weight_decay=0.02, fused=True)
    source.random = random = np.random.default_rng()
    history, reported, started = defaultdict(list), int(clock), time.monotonic()
    while (step := int(clock)) < options.steps:
        # Crops and whole frames differ too much to share batch statistics.
        network.subject.train(step < SUBJECT_STEPS)
        whole = step >= SUBJECT_STEPS and random.random() < FRAME_SHARE
        losses = frame_losses(network, source) if whole else subject_losses(network, source)
        optimiser.zero_grad()
        sum(losses.values()).backward()
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        if int(clock) - step > STALE * options.cores or not norm.isfinite():
            continue
        rates = learning_rates(step, options.steps)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate
        optimiser.step()
        clock += 1
        for name, loss in losses.items():
            history[name].append(loss.item())
        if leads and step >= reported + REPORT_EVERY:
            save(network, step, options.checkpoint)
            means = (f"{name} {np.mean(values):.3f}" for name, values in sorted(history.items()))
            print(f"step {step}  {time.monotonic() - started:.0f} s", *means, sep="  ", flush=True)
            history, reported = defaultdict(list), step


def save(network, step, checkpoint):
    torch.save((network.state_dict(), step), unfinished := checkpoint.with_suffix(".partial"))
    unfinished.replace(checkpoint)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with duts-train/ and gaze-photos/")
    parser.add_argument("--steps", type=int, default=SUBJECT_STEPS + 26000)
    parser.add_argument("--cores", type=int, default=min(os.cpu_count(), 8))
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    # Our many sizes overflow PyTorch's caches of compiled convolutions, which halves its speed.
    os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="20000", LRU_CACHE_CAPACITY="20000")
    torch.set_flush_denormal(True)  # Gradients on empty scenes get small enough to be slow.
    network, clock = Network().to(memory_format=torch.channels_last), torch.tensor(0)
    if options.checkpoint.exists():
        weights, step = torch.load(options.checkpoint)
        network.load_state_dict(weights)
        clock += step
    lines()  # Before the fork, like the photos, so that they are held once.
    source = MovingExamples(options.data)
    shared = network.share_memory(), clock.share_memory_(), options, source
    fork = torch.multiprocessing.get_context("fork")
    others = [
        fork.Process(target=work, args=(*shared, False), daemon=True)
        for _ in range(options.cores - 1)
    ]
    for process in others:
        process.start()
    work(*shared, True)
    for process in others:
        process.join()
    save(network, int(clock), options.checkpoint)
    export(network)


if __name__ == "__main__":
    main()
