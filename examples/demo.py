"""Cluster points with k-means and fit a linear model, in tftensor and in NumPy.

Both run the same functions. The answers are checked against the truth behind the data.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import tftensor as tft

POINTS, FEATURES, CLUSTERS = 100_000, 16, 8
SAMPLES, COEFFICIENTS = 100_000, 64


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
    sys.exit(0 if clustered and fitted else 1)


if __name__ == "__main__":
    main()
