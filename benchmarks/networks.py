"""The models of model_cases.py, in PyTorch's spelling. Every contestant runs this same file.

A model that is trained has a method `loss`, which takes a batch.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Classifier(nn.Module):
    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(self(inputs).flatten(0, -2), labels.flatten())


class Stack(nn.Sequential, Classifier):
    """A classifier whose layers follow each other."""


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


def perceptron(*widths: int, activation: type[nn.Module] = nn.ReLU) -> Stack:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())]
    return Stack(*layers[:-1])


def normed_conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> Stack:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return Stack(conv, nn.BatchNorm2d(outputs))


def image_head(channels: int, classes: int) -> Stack:
    return Stack(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


def residual_blocks(*widths: int) -> Stack:
    """A block that widens the channels halves the image."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        stride = 1 if inputs == outputs else 2
        first, second = normed_conv(inputs, outputs, 3, stride), normed_conv(outputs, outputs, 3)
        shortcut = None if stride == 1 else normed_conv(inputs, outputs, 1, stride)
        layers += [Residual(Stack(first, nn.ReLU(), second), shortcut), nn.ReLU()]
    return Stack(*layers)


def resnet18() -> Stack:
    stem = normed_conv(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    blocks = residual_blocks(64, 64, 64, 128, 128, 256, 256, 512, 512)
    return Stack(*stem, blocks, image_head(512, 1000))


def resnet8() -> Stack:
    blocks = residual_blocks(16, 16, 32, 64)
    return Stack(normed_conv(3, 16, 3), nn.ReLU(), blocks, image_head(64, 10))


def mobilenet_v2() -> Stack:
    layers: list[nn.Module] = [normed_conv(3, 32, 3, 2), nn.ReLU6()]
    widths = [32, 16, *[24] * 2, *[32] * 3, *[64] * 4, *[96] * 3, *[160] * 3, 320]
    for number, (inputs, outputs) in enumerate(pairwise(widths)):
        wide, stride = 6 * inputs if number else inputs, 2 if number in (1, 3, 6, 13) else 1
        expansion = (normed_conv(inputs, wide, 1), nn.ReLU6()) if number else ()
        depthwise = normed_conv(wide, wide, 3, stride, groups=wide)
        block = Stack(*expansion, depthwise, nn.ReLU6(), normed_conv(wide, outputs, 1))
        layers.append(Residual(block) if inputs == outputs else block)
    return Stack(*layers, normed_conv(320, 1280, 1), nn.ReLU6(), image_head(1280, 1000))


class CausalAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.qkv, self.out = heads, nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        q, k, v = self.qkv(x).view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.out(mixed.transpose(1, 2).reshape(batch, length, width))


class Transformer(Classifier):
    """Gives the logits of the next byte at each position."""

    def __init__(self, depth: int, width: int, length: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(256, width)
        self.positions = nn.Parameter(torch.zeros(length, width))
        blocks = [
            Residual(Stack(nn.LayerNorm(width), body))
            for _ in range(depth)
            for body in (
                CausalAttention(width, width // 64),
                perceptron(width, 4 * width, width, activation=nn.GELU),
            )
        ]
        self.layers = Stack(*blocks, nn.LayerNorm(width), nn.Linear(width, 256))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(self.tokens(tokens) + self.positions)


class Tagger(Classifier):
    """Labels each byte of a sequence."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.tokens, self.head = nn.Embedding(256, 64), nn.Linear(units, 16)
        self.lstm = nn.LSTM(64, units, num_layers=2, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.lstm(self.tokens(tokens))[0])


class NeuralOde(nn.Module):
    """Follows a learnt vector field for one unit of time, by the midpoint method."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps, self.field = steps, perceptron(4, 32, 4, activation=nn.Tanh)

    def forward(self, state: Tensor) -> Tensor:
        dt = 1 / self.steps
        for _ in range(self.steps):
            state = state + dt * self.field(state + dt / 2 * self.field(state))
        return state

    def loss(self, start: Tensor, end: Tensor) -> Tensor:
        return F.mse_loss(self(start), end)


class Poisson(nn.Module):
    """Learns a function of the plane whose Laplacian is the source, from second derivatives."""

    def __init__(self) -> None:
        super().__init__()
        self.potential = perceptron(2, 48, 48, 48, 1, activation=nn.Tanh)

    def loss(self, points: Tensor, source: Tensor) -> Tensor:
        points = points.detach().requires_grad_()

        def slope(values: Tensor) -> Tensor:
            return torch.autograd.grad(values.sum(), points, create_graph=True)[0]

        first = slope(self.potential(points))
        return F.mse_loss(slope(first[:, 0])[:, 0] + slope(first[:, 1])[:, 1], source)
