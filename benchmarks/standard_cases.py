"""The Array API's functions at a million elements, beside NumPy given the same arguments."""

import functools

import numpy as np
from case import Shape, add

M, SQUARE = 1_000_000, (1000, 1000)
versus_numpy = functools.partial(add, torch=None)


def whole_range(dtype: str) -> dict[str, float]:
    if "int" not in dtype:
        return {"low": -1, "high": 1}
    return {"low": np.iinfo(dtype).min, "high": np.iinfo(dtype).max}


FEW = "a = rng.choice(a[:10], a.shape)"
PATTERNS = {
    "sorted": "a.sort()",
    "reversed": "a = np.sort(a)[::-1].copy()",
    "appended": "a[:-100].sort()",
    "2 values": "a = rng.choice(a[:2], a.shape)",
    "10 values": FEW,
}


def sorts(function: str) -> None:
    def both(name: str, dtype: str, shape: Shape = M, axis: int = -1, setup: str = "") -> None:
        unstable, stable = (f"xp.{function}(a, axis={axis}, stable={s})" for s in (False, True))
        for label, expression in ((name, unstable), (f"stable {name}", stable)):
            versus_numpy(function, label, [shape], expression, dtype=dtype, setup=setup,
                         judge=stable, **whole_range(dtype))  # fmt: skip

    for dtype in ("float32", "float64", "int32", "int64", "int16", "uint8"):
        both("random", dtype)
    for dtype in ("float32", "int64"):
        for name, setup in PATTERNS.items():
            both(name, dtype, setup=setup)
        both("rows", dtype, SQUARE, 1)
        both("columns", dtype, SQUARE, 0)
    both("rows", "int16", SQUARE, 1)
    both("rows of 10", "float32", (M // 10, 10), 1)


def sets() -> None:
    def case(name: str, shapes: list[Shape], expression: str, dtype: str, setup: str = "") -> None:
        versus_numpy("sets", name, shapes, expression, dtype=dtype, setup=setup,
                     judge=f"xp.sort({expression})" if "unique_values" in name else "",
                     **whole_range(dtype))  # fmt: skip

    for part in ("values", "counts", "inverse", "all"):
        case(f"unique_{part}", [M], f"xp.unique_{part}(a)", "float32")
        case(f"unique_{part} of 10", [M], f"xp.unique_{part}(a)", "int32", FEW)
    case("unique_counts", [M], "xp.unique_counts(a)", "complex64")
    search, isin = "xp.searchsorted(a, b)", "xp.isin(a, b)"
    case("searchsorted", [M, M], search, "float32", "a.sort()")
    case("searchsorted sorted", [M, M], search, "float64", "a.sort(); b.sort()")
    case("searchsorted in 10", [10, M], search, "float32", "a.sort()")
    case("searchsorted for 1000", [M, 1000], search, "float32", "a.sort()")
    case("searchsorted sorter", [M, M // 10], "xp.searchsorted(a, b, sorter=c)", "int32",
         "c = a.argsort()")  # fmt: skip
    for size in (1, 10, 25, 1000):
        case(f"isin {size}", [M], isin, "float32", f"b = a[:{size}]")
    case("isin 10", [M], isin, "complex64", "b = a[:10]")
    case("isin 1e6", [M, M], isin, "int64", "b[::2] = a[::2]")
    case("isin small", [M, 1000], isin, "int32", "a %= 5000; b %= 5000")


def running() -> None:
    for name, low, high in (("sum", 0, 9), ("prod", 0.9999, 1.0001)):
        case = functools.partial(versus_numpy, "cumulative", low=low, high=high)
        for dtype in ("float32", "float64", "complex128"):
            setup = "a /= abs(a)" if dtype == "complex128" else ""
            case(name, [M], f"xp.cumulative_{name}(a)", dtype=dtype, setup=setup)
        case(name, [M], f"xp.cumulative_{name}(a)", dtype="int32", setup="a |= 1")
        for axis in (0, 1):
            expression = f"xp.cumulative_{name}(a, axis={axis})"
            case(f"{name} axis {axis}", [SQUARE], expression)
            case(f"{name} (n,4) axis {axis}", [(M // 4, 4)], expression)
    for axis in (0, 1):
        versus_numpy("cumulative", f"diff axis {axis}", [SQUARE], f"xp.diff(a, axis={axis})")
    versus_numpy("cumulative", "diff n=3", [M], "xp.diff(a, n=3)")


def selections() -> None:
    case = functools.partial(versus_numpy, "select")
    anywhere = "i = rng.integers(0, len(a), len(a)); j = rng.permutation(len(a))"
    pairs = "i, j = np.divmod(rng.permutation(a.size), 1000)"
    case("take", [M], "xp.take(a, i)", setup=anywhere)
    for axis in (0, 1):
        case(f"take axis {axis}", [SQUARE], f"xp.take(a, i, axis={axis})", setup=anywhere)
        case(f"take_along_axis {axis}", [SQUARE], f"xp.take_along_axis(a, i, axis={axis})",
             setup="i = rng.integers(0, 1000, a.shape)")  # fmt: skip
    case("take", [M], "xp.take(a, i)", setup=anywhere, dtype="uint8", high=99)
    case("take 4 columns", [(M // 4, 4)], "xp.take(a, j, axis=1)", setup="j = rng.permutation(4)")
    case("a[i]", [M], "a[i]", setup=anywhere)
    case("a[i] rows of 4", [(M // 4, 4)], "a[i]", setup=anywhere)
    case("a[i, j]", [SQUARE], "a[i, j]", setup=pairs)
    case("a[j] = b", [M, M], "put(a, j, b)", setup=anywhere)
    case("a[j] = b rows", [SQUARE] * 2, "put(a, j, b)", setup=anywhere)
    case("a[i, j] = 0", [SQUARE], "put(a, (i, j), 0)", setup=pairs)
    for percent in (1, 50, 99):
        mask = f"m = rng.random(a.shape) < {percent / 100}; b = a[m] + 1"
        case(f"a[mask] {percent}%", [M], "a[m]", setup=mask)
        case(f"a[mask] = 0 {percent}%", [M], "put(a, m, 0)", setup=mask)
        case(f"a[mask] = b {percent}%", [M], "put(a, m, b)", setup=mask)
        case(f"nonzero {percent}%", [M], "xp.nonzero(m)", setup=mask)
    half = "m = a < 0.5; a *= m"
    case("a[mask] of rows", [SQUARE], "a[m]", setup="m = a[:, 0] < 0.5")
    case("nonzero matrix", [SQUARE], "xp.nonzero(a)", setup=half)
    case("count_nonzero", [M], "xp.count_nonzero(a)", setup=half)
    case("count_nonzero bool", [M], "xp.count_nonzero(m)", setup=half)
    case("count_nonzero axis 0", [SQUARE], "xp.count_nonzero(a, axis=0)", setup=half)
    case("where", [M, M], "xp.where(m, a, b)", setup=half)
    for name in ("tril", "triu"):
        case(name, [SQUARE], f"xp.{name}(a)")


def joins() -> None:
    case = functools.partial(versus_numpy, "join")
    for axis in (0, 1):
        case(f"concat axis {axis}", [(1000, 500)] * 2, f"xp.concat([a, b], axis={axis})")
        case(f"stack axis {axis}", [M // 2] * 2, f"xp.stack([a, b], axis={axis})")
        case(f"roll axis {axis}", [SQUARE], f"xp.roll(a, 7, axis={axis})")
        case(f"repeat axis {axis}", [(500, 500)], f"xp.repeat(a, 4, axis={axis})")
    case("concat 100", [M // 100], "xp.concat([a] * 100)")
    case("roll flat", [SQUARE], "xp.roll(a, 7)")
    case("repeat by counts", [M // 2], "xp.repeat(a, i)", setup="i = rng.integers(0, 5, len(a))")
    case("tile", [(500, 500)], "xp.tile(a, (2, 2))")
    case("tile short", [4], "xp.tile(a, (250_000,))")
    case("repeat rows of 2", [(M // 4, 2)], "xp.repeat(a, 2, axis=0)")
    case("meshgrid", [1000, 1000], "xp.meshgrid(a, b)")
    case("reshape a transpose", [SQUARE], "xp.reshape(a.T, (-1,))")


def creations() -> None:
    case = functools.partial(versus_numpy, "create")
    for name, arguments in (
        ("arange", "10**6"),
        ("linspace", "0, 1, 10**6"),
        ("eye", "1000"),
        ("zeros", "10**6"),
        ("ones", "10**6"),
        ("full", "10**6, 2.5"),
    ):
        for dtype in ("float32", "float64"):
            case(name, [], f"xp.{name}({arguments}, dtype=xp.{dtype})", dtype=dtype)
    for name in ("zeros_like", "ones_like"):
        case(name, [M], f"xp.{name}(a)")
    case("full_like", [M], "xp.full_like(a, 2.5)")
    case("asarray copy", [M], "xp.asarray(a, copy=True)")
    for dtype in ("float64", "int64", "int8", "bool"):
        case(f"astype {dtype}", [M], f"xp.astype(a, xp.{dtype})", high=99)


def contractions() -> None:
    case = functools.partial(versus_numpy, "contract")
    case("tensordot 1 axis", [(100, 100, 100), (100, 100)], "xp.tensordot(a, b, axes=1)")
    case("tensordot 2 axes", [(100, 100, 100)] * 2, "xp.tensordot(a, b)")
    case("tensordot crossed", [(100, 100, 100)] * 2, "xp.tensordot(a, b, axes=([0, 2], [2, 1]))")
    for name, expression in (("matrix @ vector", "a @ b"), ("vector @ matrix", "b @ a")):
        case(name, [SQUARE, 1000], expression, dtype="complex64")
    case("vecdot", [M] * 2, "xp.vecdot(a, b)")
    case("vecdot rows of 4", [(M // 4, 4)] * 2, "xp.vecdot(a, b)")
    case("vecdot rows", [SQUARE] * 2, "xp.vecdot(a, b)", dtype="complex64")
    for axis in (0, 1):
        case(f"vecdot axis {axis}", [SQUARE] * 2, f"xp.vecdot(a, b, axis={axis})")


def halves() -> None:
    """PyTorch takes part too, since NumPy has no bfloat16."""
    for dtype in ("float16", "bfloat16"):
        for name, shapes, given, expression, numpy in (
            (f"to {dtype}", [M], "float32", f"a.to(xp.{dtype})", "a.astype('e')"),
            ("to float32", [M], dtype, "a.to(xp.float32)", "a.astype('f')"),
            ("add", [M, M], dtype, "a + b", ""),
            ("mean", [M], dtype, "a.mean()", ""),
        ):
            add(
                "halves",
                name,
                shapes,
                expression,
                numpy if dtype == "float16" else None,
                dtype=given,
            )
    versus_numpy("halves", "sort", [M], "xp.sort(a, stable=False)", dtype="float16")


UNARY = """abs acos asin asinh atan atanh ceil conj cos cosh exp expm1 floor isfinite isinf isnan
    log log10 log1p log2 negative positive reciprocal round sign signbit sin sinh sqrt square tan
    tanh trunc"""
BINARY = """add atan2 copysign divide equal floor_divide greater greater_equal hypot less less_equal
    logaddexp maximum minimum multiply nextafter not_equal pow remainder subtract"""


def element_functions() -> None:
    case = functools.partial(versus_numpy, "standard")
    for name in UNARY.split():
        case(name, [M], f"xp.{name}(a)")
    for name in BINARY.split():
        case(name, [M, M], f"xp.{name}(a, b)")
    case("acosh", [M], "xp.acosh(a)", low=1, high=99)
    case("clip", [M], "xp.clip(a, 0.3, 0.6)")
    for name in ("and", "or", "xor", "left_shift", "right_shift"):
        case(f"bitwise_{name}", [M, M], f"xp.bitwise_{name}(a, b)", dtype="int32", high=20)
    case("bitwise_right_shift", [M, M], "a >> b", dtype="int16", high=16)
    for dtype in ("uint8", "int32", "int64"):
        case("floor_divide by 7", [M], "a // 7", dtype=dtype, high=255)
    case("less than 0.5", [M], "a < 0.5", dtype="float64")
    case("sign", [M], "xp.sign(a)", dtype="complex64")
    case("bitwise_invert", [M], "xp.bitwise_invert(a)", dtype="int32", high=20)
    for name in ("and", "or", "xor"):
        case(f"logical_{name}", [M, M], f"xp.logical_{name}(a, b)", setup="a, b = a < 0.5, b < 0.5")
    case("logical_not", [M], "xp.logical_not(a)", setup="a = a < 0.5")
    for name in ("sum", "mean", "var", "std", "max", "min", "argmax", "argmin"):
        case(name, [M], f"xp.{name}(a)")
    case("prod", [M], "xp.prod(a)", dtype="float64", low=0.9999, high=1.0001)
    for name, fill in (("all", "a > 0"), ("any", "a < 0")):
        case(name, [M], f"xp.{name}(a)", setup=f"a = {fill}")
        case(f"{name}, decided early", [M], f"xp.{name}(a)", setup="a = a < 0.5")


FAMILIES = (
    functools.partial(sorts, "sort"), functools.partial(sorts, "argsort"), sets, running,
    selections, joins, creations, contractions, halves, element_functions,
)  # fmt: skip
