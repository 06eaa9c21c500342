"""One MobileNetV3-large trunk with two top-down decoders: subjects, and gaze, faces and text."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

IMAGENET_WEIGHTS = "timm/mobilenetv3_large_100.ra_in1k"
STAGE_STRIDES = (1, 2, 2, 2, 1, 2)
FROZEN_STAGES = 2  # Early layers cost the most to train and change the least.


class FoldedConv(nn.Module):
    """A pretrained convolution with its batch norm folded in, which trains twice as fast."""

    def __init__(self, weights, conv, norm, stride=1):
        super().__init__()
        kernel = weights[f"{conv}.weight"]
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        self.weight = nn.Parameter(kernel)
        self.register_buffer("gain", gain.view(-1, 1, 1, 1))
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain)
        self.stride, self.padding = stride, kernel.shape[-1] // 2
        self.groups = len(kernel) if kernel.shape[1] == 1 else 1
        # PyTorch has no quick gradient for 5×5 kernels, which would take a third of each step.
        self.requires_grad_(kernel.shape[-1] < 5)

    def forward(self, x):
        if self.groups > 1 and self.stride > 1:  # Its gradient is ten times slower in bfloat16.
            with torch.autocast("cpu", enabled=False):
                return self._convolve(x.float()).to(x.dtype)
        return self._convolve(x)

    def _convolve(self, x):
        kernel = self.weight * self.gain
        return F.conv2d(x, kernel, self.bias, self.stride, self.padding, groups=self.groups)


def _plain_conv(weights, name):
    outputs, inputs = weights[f"{name}.weight"].shape[:2]
    conv = nn.Conv2d(inputs, outputs, 1)
    conv.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return conv


class InvertedResidual(nn.Module):
    def __init__(self, weights, name, stride, activation):
        super().__init__()

        def conv(kernel, norm, stride=1):
            return FoldedConv(weights, f"{name}.{kernel}", f"{name}.{norm}", stride)

        if f"{name}.conv_pwl.weight" in weights:
            layers = [conv("conv_pw", "bn1"), activation, conv("conv_dw", "bn2", stride)]
            self.project = conv("conv_pwl", "bn3")
        else:
            layers = [conv("conv_dw", "bn1", stride)]
            self.project = conv("conv_pw", "bn2")
        self.expand = nn.Sequential(*layers, activation)
        self.excite = None
        if f"{name}.se.conv_reduce.weight" in weights:
            self.excite = nn.Sequential(
                nn.AdaptiveAvgPool2d(1),
                _plain_conv(weights, f"{name}.se.conv_reduce"),
                nn.ReLU(),
                _plain_conv(weights, f"{name}.se.conv_expand"),
                nn.Hardsigmoid(),
            )

    def forward(self, x):
        y = self.expand(x)
        if self.excite is not None:
            y = y * self.excite(y)
        y = self.project(y)
        return x + y if x.shape[1] == y.shape[1] else y


def _encoder():
    weights = load_file(hf_hub_download(IMAGENET_WEIGHTS, "model.safetensors"))
    stages = nn.ModuleList()
    for stage, stride in enumerate(STAGE_STRIDES):
        names = {key[:10] for key in weights if key.startswith(f"blocks.{stage}.")}
        activation = nn.ReLU(inplace=True) if stage < 3 else nn.Hardswish()
        blocks = [
            InvertedResidual(weights, name, stride if index == 0 else 1, activation)
            for index, name in enumerate(sorted(names))
        ]
        if stage == 0:
            blocks = [FoldedConv(weights, "conv_stem", "bn1", 2), nn.Hardswish(), *blocks]
        stages.append(nn.Sequential(*blocks))
    stages[:FROZEN_STAGES].requires_grad_(False)
    return stages


def _pointwise(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _separable(inputs, outputs, size):
    depthwise = nn.Conv2d(inputs, inputs, size, padding=size // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, _pointwise(inputs, outputs), nn.ReLU(inplace=True))


def _motion_inlet(stride, outputs):
    """Starts silent, and without biases stays so for an input of zeros."""
    last = nn.Conv2d(16, outputs, 3, padding=1, bias=False)
    nn.init.zeros_(last.weight)
    first = nn.Conv2d(1, 16, 2 * stride, stride, stride // 2, bias=False)
    return nn.Sequential(first, nn.ReLU(inplace=True), last)


def _doubled(x):
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def _context(outputs):
    return nn.Sequential(
        nn.AdaptiveAvgPool2d(1),
        nn.Conv2d(160, outputs, 1),
        nn.ReLU(),
        nn.Conv2d(outputs, outputs, 1),
    )


class Trunk(nn.Module):
    """Normalised RGB, sides a multiple of 32, to features at strides 4, 8, 16 and 32.

    `motion`, at stride 4, says roughly what moves. It is all zero where that is not known.
    """

    def __init__(self):
        super().__init__()
        self.encoder = _encoder()
        self.motion8, self.motion16 = _motion_inlet(2, 40), _motion_inlet(4, 112)

    def forward(self, x, motion=None):
        features = []
        for index, stage in enumerate(self.encoder):
            x = stage(x)
            if motion is not None and (inlet := {2: self.motion8, 4: self.motion16}.get(index)):
                x = x + inlet(motion)
            features.append(x)
        return [features[index] for index in (1, 2, 4, 5)]


class SubjectDecoder(nn.Module):
    """Log-odds of saliency at strides 2 and 16."""

    def __init__(self):
        super().__init__()
        self.top, self.scene = _pointwise(160, 128), _context(128)
        self.at32 = nn.Sequential(_separable(128, 128, 5), _separable(128, 96, 5))
        self.from16, self.from8 = _pointwise(112, 96), _pointwise(40, 48)
        self.from4 = _pointwise(24, 32)
        self.at16 = nn.Sequential(_separable(96, 96, 5), _separable(96, 48, 3))
        self.at8 = nn.Sequential(_separable(48, 48, 3), _separable(48, 32, 3))
        self.at4 = _separable(32, 16, 3)
        self.coarse, self.fine = nn.Conv2d(48, 1, 1), nn.Conv2d(16, 4, 3, padding=1)

    def forward(self, stride4, stride8, stride16, stride32):
        x = self.at32(F.relu(self.top(stride32) + self.scene(stride32)))
        x = self.at16(F.relu(_doubled(x) + self.from16(stride16)))
        coarse = self.coarse(x)
        x = self.at8(F.relu(_doubled(x) + self.from8(stride8)))
        x = self.at4(F.relu(_doubled(x) + self.from4(stride4)))
        return F.pixel_shuffle(self.fine(x), 2), coarse


class AttentionDecoder(nn.Module):
    """At stride 8, the log-density of gaze, and five maps for faces: the log-odds of a centre,
    the step to it in face sizes, and the log of the width and height in cells. At stride 4, the
    log-odds of text."""

    def __init__(self):
        super().__init__()
        self.top, self.scene = _pointwise(160, 128), _context(128)
        self.at32 = nn.Sequential(_separable(128, 128, 3), _separable(128, 96, 3))
        self.from16, self.from8 = _pointwise(112, 96), _pointwise(40, 64)
        self.from4 = nn.Sequential(nn.Conv2d(24, 64, 2, 2, bias=False), nn.BatchNorm2d(64))
        self.at16 = nn.Sequential(_separable(96, 96, 3), _separable(96, 64, 3))
        self.at8 = nn.Sequential(*(_separable(64, 64, 3) for _ in range(3)))
        self.out = nn.Conv2d(64, 10, 1)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias[:] = torch.tensor([0, -4, 0, 0, 1, 1, -3, -3, -3, -3])  # Both are rare.

    def forward(self, stride4, stride8, stride16, stride32):
        x = self.at32(F.relu(self.top(stride32) + self.scene(stride32)))
        x = self.at16(F.relu(_doubled(x) + self.from16(stride16)))
        x = self.out(self.at8(F.relu(_doubled(x) + self.from8(stride8) + self.from4(stride4))))
        return x[:, :1], x[:, 1:6], F.pixel_shuffle(x[:, 6:], 2)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk, self.subject, self.attention = Trunk(), SubjectDecoder(), AttentionDecoder()
