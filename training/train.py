"""Trains the prior and writes it as ONNX. Run it again to resume.

python training/train.py DATA/duts-train
"""

import argparse
import multiprocessing
import os
import time
from functools import cache, partial
from pathlib import Path

import cv2
import examples
import numpy as np
import torch
from export import export
from moving import MovingExamples
from network import Prior
from torch.nn import functional as F

BATCH = 16
SIZES = [(192, 192), (224, 128), (224, 160), (128, 128), (160, 224), (256, 192)]  # width, height
SIZE_ODDS = [0.15, 0.25, 0.2, 0.2, 0.1, 0.1]
CROP_SIZES = [(128, 128), (128, 128), (160, 96), (160, 128), (96, 160), (128, 160)]
MOVING_SHARE = 0.45  # of the batches
ROUND = 100  # Steps between checkpoints. All cores draw a round's examples, then all train on them.
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
NORMALISE = np.column_stack([np.diag(1 / 255 / STD)[:, ::-1], -MEAN / STD])  # from BGR bytes


def tensors(drawn):
    images, masks, motion = (np.stack(layer) for layer in zip(*drawn, strict=True))
    bgr = images.reshape(-1, *images.shape[2:]).astype(np.float32)
    rgb = cv2.transform(bgr, NORMALISE).reshape(images.shape)
    masks, motion = (torch.from_numpy(layer)[:, None] for layer in (masks, motion))
    return torch.from_numpy(rgb).permute(0, 3, 1, 2), masks / 255, motion


@cache
def training_examples(data):
    return MovingExamples(examples.load(data, held_out=False), seed=0)


def draw_batch(data, step):
    """Depends on the step alone, so a resumed run sees what an unbroken one would."""
    source = training_examples(data)
    source.random = random = np.random.default_rng(step)
    if random.random() < MOVING_SHARE:
        draw, size = source.draw_moving, CROP_SIZES[random.integers(len(CROP_SIZES))]
    else:
        draw, size = source.draw, SIZES[random.choice(len(SIZES), p=SIZE_ODDS)]
    # Mixing in plain examples keeps batch statistics alike for both kinds.
    return [(draw if n % 8 else source.draw)(size) for n in range(BATCH)]


def soft_iou(chance, truth):
    shared = (chance * truth).flatten(1).sum(1)
    either = (chance + truth).flatten(1).sum(1) - shared
    slack = 0.002 * truth[0].numel()
    return ((shared + slack) / (either + slack)).mean()


def loss(logits, truth):
    """Cross-entropy, heavier near outlines; IoU, which makes small subjects count; and the IoU
    of the shadows on each axis, which makes a limb count as much as it does in a box."""
    outline = (F.avg_pool2d(truth, 7, 1, 3, count_include_pad=False) - truth).abs()
    entropy = F.binary_cross_entropy_with_logits(logits, truth, 1 + 3 * outline)
    chance = logits.sigmoid()
    extent = sum(1 - soft_iou(chance.amax(axis), truth.amax(axis)) for axis in (2, 3))
    return entropy + 1 - soft_iou(chance, truth) + 0.15 * extent


@torch.no_grad()
def held_out_iou(model, photos):
    model.eval()
    scores = []
    for start in range(0, len(photos), BATCH):
        pairs = [[cv2.resize(x, (192, 192)) for x in pair] for pair in photos[start:][:BATCH]]
        images, masks, motion = tensors([(*pair, np.zeros((48, 48), "f4")) for pair in pairs])
        found = F.interpolate(model(images, motion)[0], scale_factor=2.0, mode="bilinear") > 0
        truth = masks > 0.5
        scores += ((found & truth).sum((1, 2, 3)) / (found | truth).sum((1, 2, 3))).tolist()
    model.train()
    return np.nanmean(scores)


def train(data, checkpoint, steps, pool):
    torch.manual_seed(0)
    model = Prior().to(memory_format=torch.channels_last)
    encoder = [p for p in model.encoder.parameters() if p.requires_grad]
    decoder = [p for name, p in model.named_parameters() if not name.startswith("encoder")]
    groups = [{"params": encoder}, {"params": decoder}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    first = 0
    if checkpoint.exists():
        weights, moments, first = torch.load(checkpoint)
        model.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    held_out = examples.load(data, held_out=True)
    started, losses, batches = time.monotonic(), [], []
    for step in range(first + 1, steps + 1):
        rate = min(step / 200, 1, 1.25 * (1 - step / steps) + 0.005)
        for group, peak in zip(optimiser.param_groups, (2e-4, 3e-3), strict=True):
            group["lr"] = peak * rate
        batches = batches or pool.map(partial(draw_batch, data), range(step, step + ROUND))
        images, masks, motion = tensors(batches.pop(0))
        fine, coarse = model(images, motion)
        total = loss(fine, F.avg_pool2d(masks, 2))
        total += 0.4 * F.binary_cross_entropy_with_logits(coarse, F.avg_pool2d(masks, 16))
        optimiser.zero_grad()
        total.backward()
        torch.nn.utils.clip_grad_norm_(encoder + decoder, 2.0, foreach=True)
        optimiser.step()
        losses.append(total.item())
        if step % ROUND == 0 or step == steps:
            unfinished = checkpoint.with_suffix(".partial")
            torch.save((model.state_dict(), optimiser.state_dict(), step), unfinished)
            unfinished.replace(checkpoint)
        if step % 1000 == 0 or step == steps:
            report = f"step {step}  {time.monotonic() - started:.0f} s"
            report += f"  loss {np.mean(losses[-1000:]):.3f}"
            print(f"{report}  held-out IoU {held_out_iou(model, held_out):.3f}", flush=True)
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with images/ and masks/")
    parser.add_argument("--steps", type=int, default=30000)
    parser.add_argument("--checkpoint", type=Path, default=Path("prior-checkpoint.pt"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    # Our many sizes overflow PyTorch's caches of compiled convolutions, which halves its speed.
    os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="20000", LRU_CACHE_CAPACITY="20000")
    torch.set_flush_denormal(True)  # Gradients on empty scenes get small enough to be slow.
    training_examples(options.data)  # Before the fork, so that the photos are held once.
    with multiprocessing.get_context("fork").Pool() as pool:
        export(train(options.data, options.checkpoint, options.steps, pool))


if __name__ == "__main__":
    main()
