"""The work that is timed."""

import layer_cases
import standard_cases
from case import CASES, Shape, add

__all__ = ["CASES"]

M, SQUARE, ODD = 1_000_000, (2000, 2000), (1237, 1811)
WHOLE = {"low": 1, "high": 99}


def elementwise() -> None:
    group = "elementwise"
    add(group, "add 1e7", [10 * M] * 2, "a + b")
    add(group, "add 65536", [65_536] * 2, "a + b")
    add(group, "add in place 1e6", [M] * 2, "a.add_(b)", "xp.add(a, b, out=a)")
    add(group, "add a row", [ODD, ODD[1]], "a + b")
    add(group, "add a column", [ODD, (ODD[0], 1)], "a + b")
    add(group, "add transposed", [SQUARE] * 2, "a + b.T")
    add(group, "add every 2nd", [2 * M] * 2, "a[::2] + b[1::2]")
    add(group, "(n,3) * (3,)", [(M, 3), 3], "a * b")
    add(group, "(n,3) * (n,1)", [(M, 3), (M, 1)], "a * b")
    add(group, "mul 1e7", [10 * M] * 2, "a * b", dtype="int16", **WHOLE)
    add(group, "mul 1e6", [M] * 2, "a * b", dtype="int64", **WHOLE)
    add(group, "mul 1e6", [M] * 2, "a * b", dtype="complex64")
    add(group, "div 1e6", [M] * 2, "a / b", dtype="complex64")
    add(group, "floor divide 1e6", [M] * 2, "a // b", dtype="int32", **WHOLE)
    add(group, "remainder 1e6", [M] * 2, "a % b")
    add(group, "compare 1e6", [M] * 2, "a < b", dtype="float64")
    add(group, "where 1e6", [M] * 2, "xp.where(a < 0.5, a, b)")
    add(group, "addcmul 1e7", [10 * M] * 3, "a.addcmul(b, c, value=0.5)", "a + 0.5 * b * c")
    add(group, "pow 2.5 1e6", [M], "a ** 2.5")
    add(group, "acosh 1e6", [M], "xp.arccosh(a)", low=1, high=99)
    add(group, "erf 1e6", [M], "xp.erf(a)", None, low=-3, high=3)
    for name in ("abs", "sqrt", "exp", "log", "sin", "tanh", "arccos"):
        for dtype in ("float32", "float64"):
            add(group, f"{name} 1e6", [M], f"xp.{name}(a)", dtype=dtype)
    add(group, "randn 1e6", [], "xp.randn([10**6])", "rng.standard_normal(10**6, 'float32')")


def reductions() -> None:
    group = "reduce"
    add(group, "sum 1e7", [10 * M], "a.sum()")
    add(group, "sum 1e7", [10 * M], "a.sum()", dtype="uint8", **WHOLE)
    add(group, "sum 1e6", [M], "a.sum()", dtype="int32", **WHOLE)
    add(group, "max 1e7", [10 * M], "a.max()")
    add(group, "var 1e6", [M], "a.var(correction=0)", "a.var()")
    add(group, "sum NCHW to C", [(32, 64, 28, 28)], "a.sum((0, 2, 3))")
    add(group, "sum (n,8,8) axis 1", [(50_000, 8, 8)], "a.sum(1)")
    for axis in (0, 1):
        add(group, f"sum 2000² axis {axis}", [SQUARE], f"a.sum({axis})")
        add(group, f"sum odd axis {axis}", [ODD], f"a.sum({axis})", dtype="float64")
        add(group, f"mean (n,3) axis {axis}", [(M, 3)], f"a.mean({axis})")
        add(group, f"sum (n,20) axis {axis}", [(100_000, 20)], f"a.sum({axis})")
        add(
            group,
            f"max (n,100) axis {axis}",
            [(30_000, 100)],
            f"a.max({axis})",
            torch=f"a.amax({axis})",
        )
        add(group, f"argmax 2000² axis {axis}", [SQUARE], f"a.argmax({axis})")
        add(group, f"argmin (n,10) axis {axis}", [(200_000, 10)], f"a.argmin({axis})")


def layouts() -> None:
    def copy(
        name: str, shape: tuple[int, ...], axes: tuple[int, ...], dtype: str = "float32"
    ) -> None:
        ours, theirs = f"a.permute{axes}.contiguous()", f"a.transpose{axes}.copy()"
        add("layout", name, [shape], ours, theirs, dtype=dtype, **WHOLE)

    copy("transpose 2000²", SQUARE, (1, 0))
    copy("transpose 2048²", (2048, 2048), (1, 0))
    copy("transpose odd", ODD, (1, 0), "float64")
    copy("NCHW to NHWC", (32, 64, 56, 56), (0, 2, 3, 1))
    copy("HWC to CHW", (1080, 1920, 3), (2, 0, 1), "uint8")
    copy("CHW to HWC", (3, 1080, 1920), (1, 2, 0))
    copy("split heads", (16, 128, 12, 64), (0, 2, 1, 3))
    add("layout", "every 2nd", [SQUARE], "a[::2, ::2].contiguous()", "a[::2, ::2].copy()")
    add(
        "layout",
        "to float32",
        [10 * M],
        "a.to(xp.float32)",
        "a.astype('f')",
        dtype="uint8",
        **WHOLE,
    )
    add("layout", "to int32", [M], "a.to(xp.int32)", "a.astype('i')", **WHOLE)
    add("layout", "to int32", [M], "a.to(xp.int32)", "a.astype('i')", dtype="float64", **WHOLE)


def products() -> None:
    def product(m: int, k: int, n: int, dtype: str = "float32") -> None:
        add("matmul", f"{m}x{k}x{n}", [(m, k), (k, n)], "a @ b", dtype=dtype, low=-9, high=9)

    for side in (33, 64, 127, 256, 1000, 2048):
        product(side, side, side)
    for size in (
        (20_000, 64, 64),
        (8, 768, 3072),
        (32, 1024, 1024),
        (1, 2000, 2000),
        (1, 3000, 3000),
        (5000, 500, 10),
    ):
        product(*size)
    product(1000, 1000, 1000, "float64")
    product(400, 400, 400, "complex64")
    product(400, 400, 400, "int32")
    add("matmul", "a.T @ b.T 1000", [(1000, 1000)] * 2, "a.T @ b.T")
    add("matmul", "a @ b.T 16x768x3072", [(16, 768), (3072, 768)], "a @ b.T")
    add("matmul", "a.T @ a 100000x16", [(100_000, 16)], "a.T @ a")
    add("matmul", "a.T @ a 5000x301", [(5000, 301)], "a.T @ a")
    add("matmul", "batched 20000x3x3x3", [(20_000, 3, 3)] * 2, "a @ b")
    add("matmul", "dot 1e6", [M] * 2, "a @ b")
    add("matmul", "batched 96x128x64x128", [(8, 12, 128, 64), (8, 12, 64, 128)], "a @ b")
    add("matmul", "batched 20000x4x4x4", [(20_000, 4, 4)] * 2, "a @ b")
    add(
        "matmul",
        "addmm 512",
        [(512, 512)] * 3,
        "c.addmm(a, b, beta=0.5, alpha=2)",
        "0.5 * c + 2 * (a @ b)",
    )
    add(
        "matmul",
        "addbmm 32x128",
        [(32, 128, 128)] * 2 + [(128, 128)],
        "c.addbmm(a, b)",
        "c + (a @ b).sum(0)",
    )
    add("matmul", "addmv 2000", [SQUARE, 2000, 2000], "c.addmv(a, b)", "c + a @ b")


def linear_algebra() -> None:
    definite = "a = a @ a.mT + a.shape[-1] * np.eye(a.shape[-1], dtype=a.dtype)"
    for shape in ((3, 3), (100, 100), (1000, 1000), (50_000, 4, 4), (500, 32, 32)):
        size, sides = "x".join(map(str, shape)), (*shape[:-1], 1)
        for call in ("solve(a, b)", "inv(a)", "cholesky(a)", "qr(a).Q"):
            add("linalg", f"{call.partition('(')[0]} {size}", [shape, sides], f"xp.linalg.{call}",
                dtype="float64", low=-1, setup=definite)  # fmt: skip
    add("linalg", "qr 4000x400", [(4000, 400)], "xp.linalg.qr(a).Q", dtype="float64", low=-1)


def signals() -> None:
    for name, shape, dtype in (
        ("rfft", (2**20,), "float32"), ("fft", (100_003,), "complex128"),
        ("fft", (1000, 1000), "float64"), ("fft", (20_000, 64), "complex128"),
        ("fft", (2000, 509), "complex64"), ("rfft2", (1080, 1920), "float32"),
    ):  # fmt: skip
        add("fft", f"{name} {'x'.join(map(str, shape))}", [shape], f"xp.fft.{name}(a)", dtype=dtype)


def small() -> None:
    """Against PyTorch alone: NumPy, an extension module, makes no foreign call."""
    for expression in ("a + b", "a * 2.0", "a.add_(b)", "xp.exp(a)", "a.sum()", "a.argmax(1)",
                       "a[1:5, ::2]", "a.reshape(4, 16)", "a @ b", "xp.concat((a, b))",
                       "a.__setitem__((3, 4), 1.5) or a"):  # fmt: skip
        add("small", f"{expression} 8x8", [(8, 8)] * 2, expression, None)


def fused() -> None:
    group = "fused"
    gelu = "0.5 * a * (1 + xp.tanh(0.7978845608 * (a + 0.044715 * a * a * a)))"
    haversine = (
        "12742 * xp.arcsin(xp.sqrt(xp.sin((c - a) / 2) ** 2"
        " + xp.cos(a) * xp.cos(c) * xp.sin((d - b) / 2) ** 2))"
    )
    stencil = "0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) - a[1:-1, 1:-1]"
    add(group, "a*b+c*d-a 1e7", [10 * M] * 4, "a * b + c * d - a")
    add(group, "gelu formula 1e7", [10 * M], gelu, low=-4, high=4)
    add(group, "polynomial 1e6", [M], "(((a * 0.3 + 1.1) * a - 0.7) * a + 0.2) * a + 5")
    add(group, "haversine 1e6", [M] * 4, haversine, dtype="float64")
    add(group, "stencil 2000²", [SQUARE], stencil)
    add(group, "squared error 1e7", [10 * M] * 2, "((a - b) ** 2).sum()")
    add(group, "count in circle 1e7", [10 * M] * 2, "(a * a + b * b < 1).sum()")
    add(group, "pairwise 32-d", [(2000, 32), (200, 32)], "((a[:, None] - b[None]) ** 2).sum(2)")
    add(group, "pairwise 3-d", [(2000, 3), (1000, 3)], "((a[:, None] - b[None]) ** 2).sum(2)")


def activations() -> None:
    def neural(name: str, shapes: list[Shape], expression: str) -> None:
        theirs = expression.replace("xp.", "xp.nn.functional.")
        add("neural", name, shapes, expression, None, torch=theirs, low=-4, high=4)

    for shape in ((2048, 512), (50_000, 10), (16, 50_257)):
        label = "x".join(map(str, shape))
        for name in ("softmax", "log_softmax", "logsumexp"):
            neural(f"{name} {label}", [shape], f"a.{name}(1)")
    neural("softmax axis 0", [(512, 2048)], "a.softmax(0)")
    neural("log_softmax axis 0", [(512, 2048)], "a.log_softmax(0)")
    for rows, width in ((1024, 384), (20_000, 32)):
        neural(
            f"layer_norm {rows}x{width}",
            [(rows, width), width, width],
            f"xp.layer_norm(a, [{width}], b, c)",
        )
    for name in ("gelu", "relu", "sigmoid"):
        neural(f"{name} 1e6", [M], f"xp.{name}(a)")
    neural("gelu tanh 1e6", [M], "xp.gelu(a, approximate='tanh')")


def sweep() -> None:
    """Sizes from 1 to 1e8, to show any cliff. Run only when asked for."""
    sizes = [
        1,
        100,
        1000,
        4096,
        16_383,
        16_384,
        50_001,
        2**17,
        300_007,
        2**20,
        3 * M,
        10 * M,
        2**25,
        100 * M,
    ]
    for name, inputs, expression in (
        ("add", 2, "a + b"),
        ("exp", 1, "xp.exp(a)"),
        ("sum", 1, "a.sum()"),
    ):
        for size in sizes:
            add("sweep", f"{name} {size}", [size] * inputs, expression)


for family in (
    elementwise,
    reductions,
    layouts,
    products,
    linear_algebra,
    signals,
    small,
    fused,
    activations,
    *layer_cases.FAMILIES,
    *standard_cases.FAMILIES,
    sweep,
):
    family()
