"""The larger network that outlines subjects: a MobileNetV3-large trunk and one decoder.

It is three times slower, as its gates and activations do not suit 8 bits, and more accurate.
"""

from huggingface_hub import hf_hub_download
from network import GREY, SPREAD, FoldedConv, Trainable, doubled
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

IMAGENET_WEIGHTS = "timm/mobilenetv3_large_100.ra_in1k"
STAGE_STRIDES = (1, 2, 2, 2, 1, 2)
FROZEN_STAGES = 2  # Early layers cost the most to train and change the least.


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


class SubjectDecoder(nn.Module):
    """Log-odds of saliency at strides 2 and 16."""

    def __init__(self):
        super().__init__()
        self.top, self.scene = (
            _pointwise(160, 128),
            nn.Sequential(
                nn.AdaptiveAvgPool2d(1), nn.Conv2d(160, 128, 1), nn.ReLU(), nn.Conv2d(128, 128, 1)
            ),
        )
        self.at32 = nn.Sequential(_separable(128, 128, 5), _separable(128, 96, 5))
        self.from16, self.from8 = _pointwise(112, 96), _pointwise(40, 48)
        self.from4 = _pointwise(24, 32)
        self.at16 = nn.Sequential(_separable(96, 96, 5), _separable(96, 48, 3))
        self.at8 = nn.Sequential(_separable(48, 48, 3), _separable(48, 32, 3))
        self.at4 = _separable(32, 16, 3)
        self.coarse, self.fine = nn.Conv2d(48, 1, 1), nn.Conv2d(16, 4, 3, padding=1)

    def forward(self, stride4, stride8, stride16, stride32):
        x = self.at32(F.relu(self.top(stride32) + self.scene(stride32)))
        x = self.at16(F.relu(doubled(x) + self.from16(stride16)))
        coarse = self.coarse(x)
        x = self.at8(F.relu(doubled(x) + self.from8(stride8)))
        x = self.at4(F.relu(doubled(x) + self.from4(stride4)))
        return F.pixel_shuffle(self.fine(x), 2), coarse


class Trunk(nn.Module):
    """It takes and gives what the small trunk does. Motion joins after the frozen stages."""

    def __init__(self):
        super().__init__()
        self.encoder = _encoder()
        self.motion8, self.motion16 = _motion_inlet(2, 40), _motion_inlet(4, 112)

    def forward(self, x):
        x, motion = x[:, [2, 1, 0]], (F.avg_pool2d(x[:, 3:], 4) * SPREAD + GREY) / 255
        features = []
        for index, stage in enumerate(self.encoder):
            x = stage(x)
            if inlet := {2: self.motion8, 4: self.motion16}.get(index):
                x = x + inlet(motion)
            features.append(x)
        return [features[index] for index in (1, 2, 4, 5)]


class LargeNetwork(Trainable):
    def __init__(self):
        super().__init__()
        self.trunk, self.subject = Trunk(), SubjectDecoder()
