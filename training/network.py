"""The network for whole frames: a MobileNetV4-small trunk, with one decoder for subjects and
another for gaze, faces and text.

Every layer is one that onnxruntime runs quickly in 8 bits: convolutions whose widths are
multiples of 16, ReLU, sums and resizing.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

IMAGENET_WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
GREY, SPREAD = 114, 58  # ImageNet's mean and deviation, in levels
_STAGES = 4
_SCALE = 0.1
_BLOCK_PARTS = ("dw_start", "pw_exp", "dw_mid", "pw_proj")


class Rounded(nn.Sequential):
    """Layers whose output the shipped network holds in 8 bits. Training can round it likewise."""

    rounding = False

    def forward(self, x):
        return self._rounded(super().forward(x))

    def _rounded(self, x):
        if self.rounding:
            values = x.data  # The gradient passes straight through.
            step = (values.amax() - values.amin()) / 255 + 1e-9
            values.div_(step).round_().mul_(step)
        return x


def _conv(inputs, outputs, size=1, stride=1, groups=1, relu=True):
    conv = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, groups=groups, bias=False)
    return Rounded(conv, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)


class FoldedConv(nn.Module):
    """A pretrained convolution with its batch norm folded in.

    Its filters differ in scale by orders of magnitude. Each is learnt as a shape of one size
    times a fixed gain, so that one learning rate suits all.
    """

    def __init__(self, weights, conv, norm, stride):
        super().__init__()
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        kernel = weights[f"{conv}.weight"] * gain.view(-1, 1, 1, 1)
        self.register_buffer("gain", kernel.square().mean((1, 2, 3), True).sqrt() / _SCALE + 1e-6)
        self.weight = nn.Parameter(kernel / self.gain)
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain)
        self.stride, self.padding = stride, kernel.shape[-1] // 2
        self.groups = len(kernel) if kernel.shape[1] == 1 else 1
        self.weight.requires_grad_(kernel.shape[-1] < 5)  # PyTorch has no quick gradient for 5×5.

    def forward(self, x):
        if self.groups > 1 and self.stride > 1:  # Its gradient is ten times slower in bfloat16.
            with torch.autocast("cpu", enabled=False):
                return self._convolve(x.float()).to(x.dtype)
        return self._convolve(x)

    def _convolve(self, x):
        return F.conv2d(
            x, self.weight * self.gain, self.bias, self.stride, self.padding, groups=self.groups
        )


def _pretrained(weights, conv, norm, stride, relu=True):
    return Rounded(FoldedConv(weights, conv, norm, stride), *[nn.ReLU(inplace=True)] * relu)


class InvertedBottleneck(Rounded):
    def __init__(self, weights, name, stride):
        super().__init__()
        self.residual = stride == 1
        for part in _BLOCK_PARTS:
            if f"{name}.{part}.conv.weight" in weights:
                names = f"{name}.{part}.conv", f"{name}.{part}.bn"
                relu = part in ("pw_exp", "dw_mid")
                self.append(_pretrained(weights, *names, stride if part == "dw_mid" else 1, relu))

    def forward(self, x):
        change = nn.Sequential.forward(self, x)
        return self._rounded(x + change) if self.residual else change


def _block(weights, name, stride):
    if f"{name}.conv.weight" in weights:
        return _pretrained(weights, f"{name}.conv", f"{name}.bn1", stride)
    return InvertedBottleneck(weights, name, stride)


class Trunk(nn.Module):
    """Blue, green, red and motion, each as (level − GREY) / SPREAD, to features at strides 4, 8,
    16 and 32. Motion says roughly what moves, and its level is 0 where that is not known."""

    def __init__(self):
        super().__init__()
        weights = load_file(hf_hub_download(IMAGENET_WEIGHTS, "model.safetensors"))
        weights["conv_stem.weight"] = F.pad(weights["conv_stem.weight"].flip(1), (0,) * 5 + (1,))
        self.stem, self.stages = _pretrained(weights, "conv_stem", "bn1", 2), nn.ModuleList()
        for stage in range(_STAGES):
            names = sorted({key[:10] for key in weights if key.startswith(f"blocks.{stage}.")})
            blocks = (_block(weights, name, 1 if n else 2) for n, name in enumerate(names))
            self.stages.append(nn.Sequential(*blocks))

    def forward(self, x, train_first=True):
        """The first stage costs the most to train, and has little to learn but motion."""
        with torch.set_grad_enabled(train_first and torch.is_grad_enabled()):
            first = x = self.stages[0](self.stem(x))
        return [first, *[x := stage(x) for stage in self.stages[1:]]]


def _separable(inputs, outputs):
    return nn.Sequential(_conv(inputs, inputs, 3, 1, inputs, False), _conv(inputs, outputs))


def doubled(x):
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def _merged(coarse, fine):
    return F.relu(doubled(coarse) + fine)


class Context(nn.Module):
    """The coarse half of a decoder, which sees the whole scene: 64 features at stride 16."""

    def __init__(self):
        super().__init__()
        self.from32, self.from16 = _conv(128, 192, relu=False), _conv(96, 128, relu=False)
        self.scene = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(128, 128, 1), nn.ReLU(), nn.Conv2d(128, 192, 1)
        )
        self.at32 = nn.Sequential(_separable(192, 192), _separable(192, 192), _separable(192, 128))
        self.at16 = nn.Sequential(_separable(128, 128), _separable(128, 64))

    def forward(self, stride16, stride32):
        x = self.at32(F.relu(self.from32(stride32) + self.scene(stride32)))
        return self.at16(_merged(x, self.from16(stride16)))


class SubjectDecoder(nn.Module):
    """Log-odds of saliency at strides 2 and 16."""

    def __init__(self):
        super().__init__()
        self.context = Context()
        self.from8, self.from4 = _conv(64, 64, relu=False), _conv(32, 16, relu=False)
        self.at8 = nn.Sequential(_separable(64, 64), _conv(64, 32, 3), _conv(32, 16))
        self.at4 = _conv(16, 16, 3)
        self.coarse, self.out = nn.Conv2d(64, 1, 1), nn.Conv2d(16, 16, 4, 2, 1)

    def forward(self, stride4, stride8, stride16, stride32):
        context = self.context(stride16, stride32)
        x = self.at8(_merged(context, self.from8(stride8)))
        x = self.at4(_merged(x, self.from4(stride4)))
        return F.pixel_shuffle(self.out(x), 4), self.coarse(context)


class AttentionDecoder(nn.Module):
    """At stride 8, the log-density of gaze, and five maps for faces: the log-odds of a centre,
    the step to it in face sizes, and the log of the width and height in cells. At stride 4, the
    log-odds of text."""

    def __init__(self):
        super().__init__()
        self.context = Context()
        self.from8, self.from4 = _conv(64, 64, relu=False), _conv(32, 64, 2, 2, relu=False)
        self.at8 = nn.Sequential(_conv(64, 64, 3), _separable(64, 64), _separable(64, 64))
        self.out = nn.Conv2d(64, 10, 1)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias[:] = torch.tensor([0, -4, 0, 0, 1, 1, -3, -3, -3, -3])  # Both are rare.

    def forward(self, stride4, stride8, stride16, stride32):
        x = _merged(self.context(stride16, stride32), self.from8(stride8) + self.from4(stride4))
        x = self.out(self.at8(x))
        return x[:, :1], x[:, 1:6], F.pixel_shuffle(x[:, 6:], 2)


class Trainable(nn.Module):
    def settle(self, settled):
        """A settled network runs as it will when shipped: rounded, and with fixed statistics."""
        for layer in self.train(not settled).modules():
            layer.rounding = settled


class Network(Trainable):
    def __init__(self):
        super().__init__()
        self.trunk, self.subject, self.attention = Trunk(), SubjectDecoder(), AttentionDecoder()
