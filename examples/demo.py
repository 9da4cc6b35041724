"""Cluster points, fit a linear model and train a network, in tftensor and in NumPy.

For the first two, both run the same functions. The network is trained by autograd, in eager mode
and with a compiled step, and in NumPy by gradients that are written out. The answers are checked
against each other, and against the truth behind the data.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import tftensor as tft

POINTS, FEATURES, CLUSTERS = 100_000, 16, 8
SAMPLES, COEFFICIENTS = 100_000, 64
WIDTHS, BATCH, STEPS = (2, 64, 64, 3), 64, 400
LEARNING_RATE, BETAS, EPSILON = 0.003, (0.9, 0.999), 1e-8  # of Adam


def k_means(points: Any, centres: Any, numbers: Any) -> Any:
    """Lloyd's algorithm. `numbers` is 0 to k - 1, and `points` has a last column of ones."""
    for _ in range(10):
        distances = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2)
        members = (distances.argmin(1)[:, None] == numbers).astype("float32")
        totals = members.T @ points
        centres = totals / totals[:, -1:]
    return centres[:, :-1]


def least_squares(x: Any, y: Any) -> Any:
    """Standardises the columns, then solves the normal equations by conjugate gradients."""
    centred = x - x.mean(0)
    scale = (centred * centred).mean(0) ** 0.5
    z = centred / scale
    gram, residual = z.T @ z, z.T @ (y - y.mean())
    weights, direction = residual * 0, residual
    for _ in range(5):
        size, image = residual @ residual, gram @ direction
        step = size / (direction @ image)
        weights, residual = weights + step * direction, residual - step * image
        direction = residual + (residual @ residual) / size * direction
    return weights / scale


def train(points: Any, labels: Any, initial: list[Any], *, compiled: bool) -> Any:
    """Takes a step for each batch but the last, and gives the network's logits for that one."""
    weights = [tft.tensor(each, requires_grad=True) for each in initial]
    optimizer = tft.optim.Adam(weights, LEARNING_RATE, BETAS, EPSILON)

    def network(x: tft.Tensor) -> tft.Tensor:
        w1, b1, w2, b2, w3, b3 = weights
        return ((x @ w1 + b1).tanh() @ w2 + b2).tanh() @ w3 + b3

    def step(x: tft.Tensor, y: tft.Tensor) -> None:
        optimizer.zero_grad()
        tft.nn.functional.cross_entropy(network(x), y).backward()
        optimizer.step()

    run = tft.compile(step) if compiled else step  # its capture is part of the time
    for x, y in zip(points[:-1], labels[:-1], strict=True):
        run(tft.from_numpy(x), tft.from_numpy(y))
    return network(tft.from_numpy(points[-1])).detach()


def train_in_numpy(points: Any, labels: Any, initial: list[Any]) -> Any:
    w1, b1, w2, b2, w3, b3 = weights = [each.copy() for each in initial]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))

    def network(x: Any) -> tuple[Any, Any, Any]:
        h1 = np.tanh(x @ w1 + b1)
        h2 = np.tanh(h1 @ w2 + b2)
        return h1, h2, h2 @ w3 + b3

    for taken, (x, y) in enumerate(zip(points[:-1], labels[:-1], strict=True), 1):
        h1, h2, logits = network(x)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        d3 = odds / odds.sum(1, keepdims=True)
        d3[np.arange(BATCH), y] -= 1
        d3 /= BATCH
        d2 = d3 @ w3.T * (1 - h2 * h2)
        d1 = d2 @ w2.T * (1 - h1 * h1)
        gradients = x.T @ d1, d1.sum(0), h1.T @ d2, d2.sum(0), h2.T @ d3, d3.sum(0)
        rate, correction = LEARNING_RATE / (1 - BETAS[0] ** taken), 1 - BETAS[1] ** taken
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += (1 - BETAS[0]) * (gradient - mean)
            square += (1 - BETAS[1]) * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square / correction) + EPSILON)
    return network(points[-1])[-1]


def best_of_three(job: Callable[..., Any], arguments: list[Any]) -> tuple[Any, float]:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        answer = np.asarray(job(*arguments))
        times.append(time.perf_counter() - start)
    return answer, min(times)


def compare(name: str, job: Callable[..., Any], arrays: list[Any], truth: Any) -> bool:
    ours, our_time = best_of_three(job, [tft.tensor(array) for array in arrays])
    theirs, their_time = best_of_three(job, arrays)
    time.sleep(0.2)  # lets NumPy's threads go idle
    right = np.allclose(ours, truth, atol=0.05) and np.allclose(ours, theirs, atol=1e-3)
    return report(name, our_time, their_time, right)


def compare_training(rng: np.random.Generator) -> bool:
    """The network learns which of three spirals a point is on."""
    labels, radii = rng.integers(0, 3, (STEPS + 1, BATCH)), rng.uniform(0.3, 3, (STEPS + 1, BATCH))
    angles = 2 * np.pi / 3 * labels + 1.5 * radii + rng.normal(0, 0.15, radii.shape)
    points = np.stack([radii * np.cos(angles), radii * np.sin(angles)], -1).astype("float32")
    initial = []
    for inputs, outputs in pairwise(WIDTHS):
        matrix = rng.standard_normal((inputs, outputs), "float32") / inputs**0.5
        initial += [matrix, np.zeros(outputs, "float32")]
    theirs, their_time = best_of_three(train_in_numpy, [points, labels, initial])
    time.sleep(0.2)
    verdicts = []
    for mode in ("eager", "compiled"):
        job = partial(train, compiled=mode == "compiled")
        ours, our_time = best_of_three(job, [points, labels, initial])
        right = np.mean(ours.argmax(1) == labels[-1]) > 0.95 and np.allclose(
            ours, theirs, atol=1e-3
        )
        verdicts.append(report(f"network, {STEPS} Adam steps, {mode}", our_time, their_time, right))
    return all(verdicts)


def report(name: str, our_time: float, their_time: float, right: bool) -> bool:
    print(
        f"{name:34} tftensor {our_time * 1e3:6.1f} ms   NumPy {their_time * 1e3:6.1f} ms"
        f"   {their_time / our_time:5.1f}x   {'correct' if right else 'WRONG'}"
    )
    return right


def main() -> None:
    print("tftensor {version} on {isa}, with {threads} threads".format_map(tft.info()))
    rng = np.random.default_rng(0)

    centres = 4 * rng.standard_normal((CLUSTERS, FEATURES))
    points = np.ones((POINTS, FEATURES + 1), "float32")
    points[:, :-1] = centres[np.arange(POINTS) % CLUSTERS] + rng.standard_normal((POINTS, FEATURES))
    arguments = [points, points[:CLUSTERS], np.arange(CLUSTERS)]
    clustered = compare(f"k-means, {POINTS} x {FEATURES}", k_means, arguments, centres)

    weights = rng.standard_normal(COEFFICIENTS)
    x = rng.normal(5, rng.uniform(0.5, 3, COEFFICIENTS), (SAMPLES, COEFFICIENTS))
    arguments = [
        x.astype("float32"),
        (x @ weights + rng.standard_normal(SAMPLES)).astype("float32"),
    ]
    fitted = compare(
        f"least squares, {SAMPLES} x {COEFFICIENTS}", least_squares, arguments, weights
    )
    trained = compare_training(rng)
    sys.exit(0 if clustered and fitted and trained else 1)


if __name__ == "__main__":
    main()
