"""The exceptions that tftensor adds to Python's own."""

import numpy as _np


class ShapeError(ValueError):
    """Shapes that are invalid or do not fit together."""


class RankError(ShapeError):
    """A tensor would have more than eight axes."""


class AxisError(_np.exceptions.AxisError):
    """An axis is out of range or named twice. It is a ValueError and an IndexError."""


class FormatError(ValueError):
    """Bytes that do not hold a valid tensor."""
