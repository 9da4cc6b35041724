"""The exceptions that tftensor adds to Python's own."""


class ShapeError(ValueError):
    """Shapes that are invalid or do not fit together."""


class RankError(ShapeError):
    """A tensor would have more than four axes."""


class AxisError(ValueError, IndexError):
    """An axis is out of range or named twice."""


class FormatError(ValueError):
    """Bytes that do not hold a valid tensor."""
