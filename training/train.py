"""Trains the networks from ImageNet weights and writes them as ONNX. Run it again to resume.

python training/train.py DATA

The first stage teaches the small network subjects from crops, and subjects, gaze, faces and text
from whole frames. The second teaches the large one subjects from crops alone.
Each core trains the same shared weights without locks (Hogwild, Niu et al. 2011), which for a
network this small is faster than splitting each convolution between cores.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from batches import MASKED_FRAMES, draw_both, draw_crops, normalised
from export import export
from large_network import LargeNetwork
from lettering import lines
from losses import face_loss, gaze_loss, subject_loss, text_loss
from moving import MovingExamples
from network import Network
from predicted_gaze import predicted_fixations

TRUNK_RATE, DECODER_RATE = 8e-5, 3e-3  # A higher rate for the trunk undoes what ImageNet taught.
WARM_UP = 200  # steps
SETTLED = 0.25  # of a stage's steps, at its end; see `Network.settle`
STALE = 4  # A gradient that others have overtaken by more steps than this is dropped.
REPORT_EVERY = 2000
HELD_OUT_BATCHES = 40
WEIGHTS = {"subject": 1, "whole subject": 0.5, "gaze": 0.3, "faces": 0.6, "text": 0.5}


@dataclass
class Stage:
    name: str
    draw: Callable
    steps: int
    checkpoint: Path


def losses(network, batch):
    half_precision = torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())
    with half_precision:
        crops = network.subject(*network.trunk(normalised(batch["crops"])))
    parts = {"subject": subject_loss(*crops, batch["crop masks"][:, None] / 255)}
    if "frames" not in batch:
        return parts
    with half_precision:
        features = network.trunk(normalised(batch["frames"]), train_first=False)
        whole = network.subject(*(level[:MASKED_FRAMES] for level in features))
        gaze, faces, text = network.attention(*features)
    return parts | {
        "whole subject": subject_loss(*whole, batch["frame masks"][:, None] / 255),
        "gaze": gaze_loss(gaze, batch["gaze"]),
        "faces": face_loss(faces, batch["faces"]),
        "text": text_loss(text, batch["text"]),
    }


@torch.no_grad()
def report(title, network, batches):
    totals = Counter()
    network.settle(True)
    for batch in batches:
        totals.update(losses(network, batch))
    means = (f"{name} {total / len(batches):.3f}" for name, total in totals.items())
    print(title, *means, sep="  ", flush=True)


def save(network, step, checkpoint):
    torch.save((network.state_dict(), step), unfinished := checkpoint.with_suffix(".partial"))
    unfinished.replace(checkpoint)


def work(network, clock, stage, cores, source, held_out):
    """One core's loop. `clock` counts the steps of all. The core that has `held_out` saves."""
    decoders = [each for name, each in network.named_parameters() if not name.startswith("trunk")]
    groups = [{"params": network.trunk.parameters()}, {"params": decoders}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.03, fused=True)
    source.random, started = np.random.default_rng(), time.monotonic()
    first = reported = int(clock)
    while (step := int(clock)) < stage.steps:
        left = 1 - step / stage.steps
        share = min((step - first + 1) / WARM_UP, 1, 1.4 * left + 0.002)
        for group, rate in zip(optimiser.param_groups, (TRUNK_RATE, DECODER_RATE), strict=True):
            group["lr"] = rate * share
        network.settle(left < SETTLED)
        optimiser.zero_grad()
        parts = losses(network, stage.draw(source))
        sum(WEIGHTS[name] * loss for name, loss in parts.items()).backward()
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        if int(clock) - step <= STALE * cores and norm.isfinite():
            optimiser.step()
            clock += 1
        if held_out and step >= reported + REPORT_EVERY:
            save(network, reported := step, stage.checkpoint)
            report(f"step {step}  {time.monotonic() - started:.0f} s", network, held_out)


def train(network, stage, cores, source, held_out):
    clock = torch.tensor(0).share_memory_()
    if stage.checkpoint.exists():
        weights, step = torch.load(stage.checkpoint)
        network.load_state_dict(weights)
        clock += step
    fork, shared = torch.multiprocessing.get_context("fork"), (network, clock, stage, cores, source)
    others = [fork.Process(target=work, args=(*shared, []), daemon=True) for _ in range(cores - 1)]
    for process in others:
        process.start()
    work(*shared, held_out)
    for process in others:
        process.join()
    save(network, int(clock), stage.checkpoint)
    report(stage.name, network, held_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with duts-train/ and gaze-photos/")
    parser.add_argument("--steps", type=int, nargs=2, default=[17500, 40000], help="of each stage")
    parser.add_argument("--cores", type=int, default=min(os.cpu_count(), 8))
    parser.add_argument("--checkpoints", type=Path, default=Path(), help="folder")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    # Our many sizes overflow PyTorch's caches of compiled convolutions, which halves its speed.
    os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="20000", LRU_CACHE_CAPACITY="20000")
    torch.set_flush_denormal(True)  # Gradients on empty scenes get small enough to be slow.
    lines()  # Before the fork, like the photos, so that they are held once.
    source, unseen = MovingExamples(options.data), MovingExamples(options.data, held_out=True)
    for photo in source.masked:
        photo.fixations = predicted_fixations(photo)
    stages = ("frame", Network, draw_both), ("subject", LargeNetwork, draw_crops)
    for (name, kind, draw), steps in zip(stages, options.steps, strict=True):
        network = kind().to(memory_format=torch.channels_last).share_memory()
        stage = Stage(name, draw, steps, options.checkpoints / f"{name}.pt")
        held_out = [draw(unseen) for _ in range(HELD_OUT_BATCHES)]
        train(network, stage, options.cores, source, held_out)
        export(network, held_out, name, rounded=kind is Network)


if __name__ == "__main__":
    main()
