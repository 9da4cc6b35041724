"""Annotations of sizes and ratios, each one number or one for each axis."""

from .._missing import missing_names

_size_any_t = _size_1_t = _size_2_t = _size_3_t = int | tuple[int, ...]
_size_4_t = _size_5_t = _size_6_t = _size_any_t
_size_any_opt_t = _size_2_opt_t = _size_3_opt_t = int | None | tuple[int | None, ...]
_ratio_any_t = _ratio_2_t = _ratio_3_t = float | tuple[float, ...]

__getattr__ = missing_names(__name__)
