"""A search for a step that meets the strong Wolfe conditions (Nocedal and Wright, section 3.5).

Its constants and safeguards are PyTorch's, so that both try the same steps.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from .._tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9  # the constants of the two conditions
_RESOLUTION = 1e-9  # of a parameter


class Trial(NamedTuple):
    """The loss at some distance along the line."""

    distance: float
    loss: float
    slope: float
    gradient: Tensor


def _cubic_minimum(a: Trial, b: Trial, low: float, high: float) -> float:
    """Of the cubic that fits both trials, within bounds. Without one, it is their middle."""
    left, right = (a, b) if a.distance <= b.distance else (b, a)
    width = right.distance - left.distance
    bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width if width else math.nan
    discriminant = bend * bend - left.slope * right.slope
    root = math.sqrt(discriminant) if discriminant >= 0 else math.nan
    scale = right.slope - left.slope + 2 * root
    if scale == 0 or math.isnan(scale):
        return (low + high) / 2
    return min(max(right.distance - width * ((right.slope + root - bend) / scale), low), high)


def strong_wolfe(
    try_at: Callable[[float], Trial], start: Trial, distance: float, reach: float, budget: int
) -> Trial:
    """The best of at most `budget` trials after the first. `reach` is the line's largest entry."""

    def is_too_high(trial: Trial) -> bool:
        return trial.loss > start.loss + _DECREASE * trial.distance * start.slope

    def is_flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * start.slope

    # Go further and further, until a good step is known to lie between two trials.
    previous, trial, spent = start, try_at(distance), 0
    while spent < budget:
        if is_too_high(trial) or (spent > 1 and trial.loss >= previous.loss):
            break
        if is_flat(trial):
            return trial
        if trial.slope >= 0:
            break
        nearest = trial.distance + 0.01 * (trial.distance - previous.distance)
        further = _cubic_minimum(previous, trial, nearest, 10 * trial.distance)
        previous, trial, spent = trial, try_at(further), spent + 1
    else:
        previous = start

    # Narrow that interval. A trial may be close to one of its ends, but not twice running.
    best, other = (previous, trial) if previous.loss <= trial.loss else (trial, previous)
    was_close = False
    for _ in range(spent, budget):
        low, high = sorted((best.distance, other.distance))
        if (high - low) * reach < _RESOLUTION:
            break
        distance, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        is_close = min(high - distance, distance - low) < margin
        if is_close and (was_close or not low < distance < high):
            distance, is_close = min(max(distance, low + margin), high - margin), False
        trial, was_close = try_at(distance), is_close
        if is_too_high(trial) or trial.loss >= best.loss:
            best, other = (best, trial) if best.loss <= trial.loss else (trial, best)
        elif is_flat(trial):
            return trial
        else:
            has_passed = trial.slope * (other.distance - best.distance) >= 0
            best, other = trial, best if has_passed else other
    return best
