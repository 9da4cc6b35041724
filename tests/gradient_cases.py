"""One table of differentiable expressions, for finite differences and for PyTorch alike."""

from typing import NamedTuple

import numpy as np

import tftensor as tft


class Case(NamedTuple):
    """`source` uses the inputs a, b and c, the namespace xp, and F for its nn.functional."""

    source: str
    inputs: tuple
    torch: str | None = None  # where PyTorch spells it otherwise
    smooth: bool = True  # at a kink, only PyTorch can judge

    def __str__(self):
        return f"{self.source} {[np.shape(a) for a in self.arrays()]}".replace(" ", "")

    def arrays(self):
        rng = np.random.default_rng(7)
        return [given(rng) if callable(given) else np.array(given, float) for given in self.inputs]


def between(low, high, *shape):
    return lambda rng: np.asarray(rng.uniform(low, high, shape))


def real(*shape):
    return between(-2, 2, *shape)


def positive(*shape):
    return between(0.3, 2, *shape)


def invertible(*shape):
    return lambda rng: rng.uniform(-1, 1, shape) + 3 * np.eye(shape[-1])


def case(source, *inputs, **options):
    return Case(source, inputs, **options)


def kink(source, *inputs, **options):
    return Case(source, inputs, smooth=False, **options)


def done(change, value):
    """Lets an expression make a change in place, and then give something else."""
    return value


def put(target, key, value):
    target[key] = value
    return target


def recur(cell, x, state, weight):
    """Two steps of a cell, whose two weights are one."""
    del cell.weight_ih, cell.weight_hh
    cell.weight_ih = cell.weight_hh = weight
    return cell(x, cell(x, state))


def evaluate(source, xp, tensors):
    names = {"xp": xp, "F": xp.nn.functional, "np": np, "done": done, "put": put, "s": np.s_}
    names["recur"] = recur
    return eval(source, names | dict(zip("abc", tensors, strict=False)))


def weights_for(shape):
    """The gradient that is fed in, which differs for every element."""
    return np.asarray(np.random.default_rng(3).uniform(0.5, 1.5, tuple(shape)))


def gradients(source, xp, arrays, wanted=None, dtype=None):
    """The value and the gradient of each input, which is None for one that was not wanted."""
    leaves = [
        xp.tensor(array, dtype=dtype or xp.float64, requires_grad=wanted in (None, position))
        for position, array in enumerate(arrays)
    ]
    value = evaluate(source, xp, leaves)
    if value.requires_grad:
        value.backward(xp.tensor(weights_for(value.shape), dtype=value.dtype))
    if xp is tft:
        assert all(
            t.grad is None or (t.grad.shape, t.grad.dtype) == (t.shape, t.dtype) for t in leaves
        )
    found = [None if leaf.grad is None else leaf.grad.double().numpy() for leaf in leaves]
    return value.detach().double().numpy(), found


DOMAINS = {
    real: "abs neg positive sign square conj floor ceil trunc round exp exp2 expm1 sin cos atan"
    " sinh cosh tanh asinh erf erfc sigmoid relu",
    positive: "reciprocal sqrt rsqrt lgamma log log2 log10 log1p",
    lambda *shape: between(-0.9, 0.9, *shape): "asin acos atanh tan",
    lambda *shape: between(1.2, 3, *shape): "acosh",
}
UNARY = [
    case(source, domain(2, 3), torch=f"(a * 1).{name}()")
    for domain, names in DOMAINS.items()
    for name in names.split()
    for source in (f"xp.{name}(a)", f"(a * 1).{name}_()")
]

PAIRS = "add sub mul div remainder maximum minimum atan2 hypot logaddexp copysign".split()
BINARY = [
    *(case(f"xp.{name}(a, b)", real(2, 1, 3), real(4, 1)) for name in PAIRS),
    *(case(f"(a * 1).{name}_(b)", real(2, 3), real(3), torch=f"a.{name}(b)") for name in PAIRS),
    *(
        case(source.format(name, "0.7"), real(5), torch=source.format(name, "a.new_tensor(0.7)"))
        for name in PAIRS
        for source in ("xp.{}(a, {})", "xp.{}({}, a)")
    ),
    *(case(f"a {sign} b", positive(3), positive()) for sign in ("+", "-", "*", "/", "%", "**")),
    *(case(f"1.5 {sign} a", positive(3)) for sign in ("+", "-", "*", "/", "**")),
    *(case(f"a ** {power}", real(4)) for power in (0, 1, 2, 3, -1, 2.0)),
    case("1.5 % a", positive(3), torch="a.new_tensor(1.5) % a"),
    case("a ** 0.3", positive(4)),
    case("a ** xp.tensor([0, 1, 3], dtype=xp.uint8)", real(3)),
    case("xp.tensor([1, 2, 3]) ** a", real(3)),
    case("a * [1, 2, 3]", real(3), torch="a * xp.tensor([1, 2, 3])"),
    case("np.arange(3.0) * a", real(3), torch="xp.arange(3.0) * a"),
    case("np.exp(a) * np.sum(a)", real(3), torch="a.exp() * a.sum()"),
    case("a // b", real(3), real(3), torch="a.div(b, rounding_mode='floor')"),
    case("xp.nextafter(a, b)", real(3), real(3), torch="a + 0 * b"),
    case("-a + abs(a) * +a", real(3)),
    case("a * a * a", real(3)),
    case("a + b", real(0, 3), real(3)),
    case("a.real + a.imag", real(3), torch="a * 1"),
    case("a * (a > 0)", real(5)),
    case("(a * 1).gt_(b) + a + b", real(5), real(5)),
    # PyTorch's trigamma has only nine digits near 1, so its side goes by the recurrence.
    *(
        case(
            source,
            positive(2, 3),
            torch="(a + 40).digamma() - (1 / (a[..., None] + xp.arange(40))).sum(-1)",
        )
        for source in ("xp.digamma(a)", "(a * 1).digamma_()")
    ),
    case("xp.polygamma(2, a)", positive(4)),
    case("(a * 1).polygamma_(3)", positive(4), torch="a.polygamma(3)"),
    case("xp.gelu(a)", real(7), torch="F.gelu(a)"),
    case("F.gelu(a, approximate='tanh')", real(7)),
    case("a.add(b, alpha=3)", real(2, 3), real(3)),
    case("a.sub(b, alpha=0.5)", real(2, 3), real(3)),
    case("(a * 1).add_(b, alpha=3)", real(2, 3), real(3)),
    case("xp.addcmul(a, b, c, value=0.5)", real(3), real(2, 1), real(2, 3)),
    case("xp.addcdiv(a, b, c, value=-2)", real(3), real(2, 1), positive(2, 3)),
    case("(a * 1).addcmul_(b, c)", real(2, 3), real(2, 1), real(3)),
    case("(a * 1).addcdiv_(b, c, value=3)", real(2, 3), real(2, 1), positive(3)),
    case("xp.where(a > 0, a, b)", real(2, 3), real(3)),
    case("xp.where(a > 0, 0.0, a)", real(6)),
    case("a.masked_fill(a > 0, b)", real(6), real()),
    case("a.clip(-1, 1)", real(9)),
    case("a.clamp(min=0.2) + a.clamp(max=0.4)", real(9)),
    case("xp.clip(a, b, c)", real(4, 5), real(5), real(4, 1)),
    case("a.clip(b) * a.clip(None, b)", real(4, 5), real(5)),
    case("(a * 1).clip_(b, c)", real(4, 5), real(5), real(4, 1), torch="a.clip(b, c)"),
    kink("a.abs() + a.relu()", [-1, 0, 1]),
    kink("xp.maximum(a, b) + 2 * xp.minimum(a, b)", [1, 2, 3], [2, 2, 2]),
    kink("a.clip(0, 1) + a.clip(0) + a.clip(None, 1)", [-1, 0, 1, 2]),
    kink("a ** b", [0, 0, 0, 2], [0, 1, 2, 0]),
    kink("a.sqrt()", [0, 1]),
    kink("a.atan2(b)", [0, 0], [0, 1]),
    kink("a.logaddexp(b)", [1000, -1000, -np.inf], [-1000, 1000, 1]),
    kink("a.sigmoid() + a.tanh() + F.gelu(a) + F.gelu(a, approximate='tanh')", [-900, 900]),
]

AXES = ["", "1", "-1, keepdim=True", "(0, 2)", "[2, 0], keepdim=True"]
REDUCTIONS = [
    *(case(f"a.{name}({axes})", real(2, 3, 4)) for name in ("sum", "mean") for axes in AXES),
    *(
        case(f"a.{name}({axes})", real(2, 3, 4), torch=f"a.a{name}({axes})")
        for name in ("max", "min")
        for axes in AXES
    ),
    *(case(f"a.prod({axes})", real(2, 3, 2)) for axes in AXES[:3]),
    *(case(f"a.logsumexp({axes})", real(2, 3, 4)) for axes in AXES[1:]),
    *(
        case(f"a.{name}({axes}{', ' * bool(axes)}correction={n})", real(2, 3, 4))
        for name, n in (("var", 0), ("std", 1))
        for axes in AXES
    ),
    case("xp.var(a, axis=0, ddof=1)", real(3, 2), torch="a.var(0)"),
    case("xp.sum(a, axis=-2, keepdims=True)", real(3, 2)),
    case("xp.sum(a, axis=())", real(3, 2), torch="a * 1"),
    case("a.sum() + a.mean() + a.max() + a.prod()", real()),
    case("a.sum(0)", real(0, 3)),
    case("a.mean(1)", real(0, 3)),
    case("a.prod(1)", [[1, 2, 3], [0, 2, 3], [0, 0, 3]]),
    kink("a.max(1)", [[1, 3, 3], [2, 2, 2]], torch="a.amax(1)"),
    kink("a.max()", [1, np.nan, 3]),
    kink("a.std(correction=1)", [2, 2, 2]),
    kink("a.logsumexp(0)", [1000, 999, -np.inf]),
    *(
        case(f"a.{f}({axis})", real(2, 3, 4))
        for f in ("softmax", "log_softmax")
        for axis in (0, -1)
    ),
    case("xp.softmax(a)", real(2, 3), torch="a.softmax(-1)"),
    kink("a.softmax(0) + a.log_softmax(0).exp()", [1000, 999, -np.inf]),
    case("F.layer_norm(a, (4,))", real(3, 4)),
    case("F.layer_norm(a, (4,), b, c, 0.1)", real(2, 3, 4), real(4), real(4)),
    case("F.layer_norm(a, [3, 4], weight=b)", real(2, 3, 4), real(3, 4)),
    case("F.layer_norm(a, (4,), bias=b)", real(4), real(4)),
    case("F.rms_norm(a, (2, 3), b, 0.1) + F.rms_norm(a, (3,))", real(2, 2, 3), real(2, 3)),
    case("F.batch_norm(a, None, None, b, c, True)", real(3, 2, 2), real(2), real(2)),
    case("F.batch_norm(a, a.new_ones(2), a.new_full((2,), 3), b, c)", real(3, 2), real(2), real(2)),
    case("F.instance_norm(a, weight=b, bias=c)", real(2, 2, 3), real(2), real(2)),
    case("F.group_norm(a, 2, b, c) + F.group_norm(a, 1)", real(2, 4, 2), real(4), real(4)),
    case("F.pad(a, (2, -1, 0, 1), value=3)", real(2, 3)),
    *(
        case(f"F.pad(a, (2, -1, 1, 1), {mode!r})", real(1, 2, 4))
        for mode in ("reflect", "replicate", "circular")
    ),
    case("a.unfold(0, 3, 2) * a.unfold(-2, 3, 1)[1:]", real(5, 2)),
    case("F.pixel_shuffle(a, 2)", real(1, 4, 2, 1)),
    case("F.unfold(a, 2, (1, 2), 1, 2)", real(1, 2, 3, 3)),
    case("F.fold(a, (2, 3), 2, padding=(1, 0))", real(4, 6)),
    case("F.conv1d(a, b, c, 2, 1, 2)", real(2, 2, 6), real(3, 2, 2), real(3)),
    case("F.conv1d(a, b, padding='same', groups=2)", real(2, 4), real(2, 1, 3)),
    case("F.conv2d(a, b, c, (2, 1), 1, 1, 2)", real(1, 2, 4, 2), real(4, 1, 3, 2), real(4)),
    case("F.conv3d(a, b)", real(1, 2, 3, 2), real(2, 1, 2, 2, 1)),
    case("F.conv_transpose1d(a, b, c, 3, 1, 2)", real(2, 2, 2), real(2, 3, 2), real(3)),
    case("F.conv_transpose2d(a, b, None, 2, groups=2)", real(2, 2, 2), real(2, 1, 3, 2)),
    case("F.max_pool1d(a, 2, 1, 1, 2)", real(2, 5)),
    case("F.max_pool2d(a, 3, 2, 1, ceil_mode=True)", real(1, 2, 4, 3)),
    kink("F.max_pool2d(a, 2, 1)", [[[1, 1, 0], [1, 1, 1]]]),
    case("F.adaptive_max_pool2d(a, (2, 3), True)[0]", real(1, 3, 4)),
    case("F.avg_pool2d(a, 3, 2, 1, True, False)", real(1, 1, 4, 5)),
    case("F.avg_pool2d(a, 2, 3) * F.adaptive_avg_pool2d(a, 1)", real(1, 2, 6)),
    case("F.adaptive_avg_pool2d(a, (2, 3))", real(1, 3, 4)),
    case("F.interpolate(a, scale_factor=1.7, mode='linear')", real(1, 2, 3)),
    *(
        case(f"F.interpolate(a, (5, 2), mode={mode!r})", real(1, 1, 3, 4))
        for mode in ("nearest", "bilinear", "bicubic", "area")
    ),
    *(case(f"a.{f}({axis})", real(3, 4)) for f in ("cumsum", "cumprod") for axis in (0, -1)),
    case("a.cumsum()", real(3, 2), torch="a.flatten().cumsum(0)"),
    case("a.cumprod(1)", [[2, 0, 3, 4], [0, 2, 0, 3], [1, 2, 3, 0]]),
    case("xp.cumulative_sum(a, include_initial=True)", real(4), torch="F.pad(a.cumsum(0), (1, 0))"),
    case(
        "xp.cumulative_prod(a, axis=-1, include_initial=True)",
        real(2, 3),
        torch="F.pad(a.cumprod(-1), (1, 0), value=1)",
    ),
]

MATMUL_SHAPES = [
    ((3,), (3,)), ((2, 3), (3,)), ((3,), (3, 4)), ((2, 3), (3, 4)), ((5, 2, 3), (3,)),
    ((3,), (2, 3, 4)), ((5, 2, 3), (3, 4)), ((2, 3), (5, 3, 4)), ((2, 1, 2, 3), (3, 3, 2)),
    ((2, 2, 2, 3), (3,)), ((3,), (2, 2, 3, 2)), ((2, 0), (0, 3)), ((0, 2, 3), (3, 2)),
]  # fmt: skip
PRODUCTS = [
    *(case("a @ b", real(*left), real(*right)) for left, right in MATMUL_SHAPES),
    *(case("a.dot(b)", real(*x), real(*y), torch="a @ b") for x, y in MATMUL_SHAPES[:7]),
    case("a.dot(b)", real(2, 2, 3), real(4, 3, 2), torch="xp.tensordot(a, b, ([2], [1]))"),
    case("xp.dot(a, b) + b.dot(a) + a.dot(2)", real(2, 3), real(), torch="2 * a * b + 2 * a"),
    case("a.T @ b.T", real(3, 2), real(4, 3)),
    case("np.eye(2) @ a @ [1.0, 2.0]", real(2, 2), torch="a @ a.new_tensor([1, 2])"),
    case("(a * 1).__imatmul__(b)", real(2, 3), real(3, 3), torch="a @ b"),
    *(
        case(source, real(*addend), real(*left), real(*right))
        for name, full, left, right in (
            ("addmm", (2, 4), (2, 3), (3, 4)),
            ("addmv", (2,), (2, 3), (3,)),
            ("addbmm", (2, 4), (5, 2, 3), (5, 3, 4)),
        )
        for source, addend in (
            (f"xp.{name}(a, b, c)", full[-1:]),
            (f"a.{name}(b, c, beta=0.5, alpha=-2)", ()),
            (f"a.{name}(b, c, beta=0)", full),
            (f"(a * 1).{name}_(b, c, beta=3, alpha=2)", full),
        )
    ),
    case("a.addmm(b.T, c.T)", real(4), real(3, 2), real(4, 3)),
    case("xp.tensordot(a, b, axes=2)", real(2, 3, 4), real(3, 4, 2), torch="xp.tensordot(a, b, 2)"),
    case("xp.tensordot(a, b, axes=0)", real(2, 3), real(2, 2), torch="xp.tensordot(a, b, 0)"),
    case(
        "xp.tensordot(a, b, axes=([-1, 0], [1, 3]))",
        real(2, 3, 2, 4),
        real(3, 4, 2, 2),
        torch="xp.tensordot(a, b, ([-1, 0], [1, 3]))",
    ),
    case("xp.vecdot(a, b)", real(2, 1, 3), real(4, 3), torch="(a * b).sum(-1)"),
    case("xp.vecdot(a, b, axis=-2)", real(2, 3, 4), real(3, 1), torch="(a * b).sum(-2)"),
    case("xp.vecdot(a, b, axis=0)", real(3, 2, 4), real(3, 4), torch="(a * b[:, None]).sum(0)"),
    case("a.outer(b).mm(c).mv(b)", real(2), real(3), real(3, 3)),
    case("xp.linalg.cross(a, b)", real(2, 3), real(2, 3)),
    case("xp.linalg.trace(a)", real(3, 3), torch="a.trace()"),
    *(case(f"xp.linalg.matrix_power(a, {n})", invertible(3, 3)) for n in (1, 5, -2)),
    *(case(f"xp.linalg.vector_norm(a, ord={n})", real(2, 3)) for n in (1, 2, 3, "np.inf", -1)),
    *(case(f"xp.linalg.matrix_norm(a, ord={n!r})", real(2, 3, 4)) for n in ("fro", "nuc", 1, 2)),
    kink("xp.linalg.vector_norm(a) + xp.linalg.vector_norm(a, ord=3)", [0, 0]),
    *(case(f"xp.linalg.{name}(a)", invertible(2, 3, 3)) for name in ("inv", "det", "svdvals")),
    case("xp.linalg.slogdet(-a).logabsdet", invertible(2, 3, 3)),
    case("xp.linalg.solve(a, b)", invertible(2, 3, 3), real(3)),
    case("xp.linalg.solve(a, b)", invertible(3, 3), real(2, 3, 4)),
    case("xp.linalg.cholesky(a @ a.conj().mT)", invertible(2, 3, 3)),
    case("xp.linalg.cholesky(a @ a.conj().mT, upper=True)", invertible(3, 3)),
    case("xp.linalg.eigvalsh(a + a.conj().mT)", real(2, 3, 3)),
    case("xp.linalg.eigh(a + a.conj().mT).eigenvectors.abs() ** 2", real(2, 3, 3)),
    *(
        case(
            f"xp.linalg.solve_triangular(a, b, lower={lower}, unit_diagonal={lower})",
            invertible(3, 3),
            real(2, 3, 2),
            torch=f"xp.linalg.solve_triangular(a, b, upper={not lower}, unitriangular={lower})",
        )
        for lower in (False, True)
    ),
    case(
        "xp.linalg.lu_solve(xp.linalg.lu_factor(a.flip(0)), b)",
        invertible(3, 3),
        real(3, 2),
        torch="xp.linalg.solve(a.flip(0), b)",
    ),
    *(
        case(source, real(*shape))
        for shape in ((2, 4, 2), (2, 3))
        for source in (
            "xp.linalg.lu_factor(a).LU",
            "xp.linalg.pinv(a)",
            "(lambda q, r: q.exp() @ r)(*xp.linalg.qr(a))",
            "(lambda u, s, vh: u * s.exp()[..., None, :] @ vh)(*xp.linalg.svd(a, False))",
        )
    ),
    case("xp.linalg.svd(a).U[:, :2].abs() ** 2", real(4, 2)),
    case("xp.linalg.eigvals(a).exp().real.sum()", real(3, 3)),
    case("xp.linalg.lstsq(a, b).solution", real(4, 2), real(4, 3)),
    case("xp.linalg.lstsq(a, b).solution", real(2, 4), real(2)),
    case(
        "xp.linalg.lstsq(a @ b, c, 1e-4).solution",
        real(4, 2),
        real(2, 3),
        real(4, 2),
        torch="xp.linalg.pinv(a @ b, 1e-4) @ c",
    ),
    kink("xp.linalg.cholesky(a) + xp.linalg.eigvalsh(a)", [[4, 1], [1, 3]]),
]

SAME_IN_BOTH = """
    a.reshape(4,-1) a.permute(2,0,1).reshape(-1) a.view(6,4) a.flatten(1) a.unsqueeze(-2)
    a[:,:1].squeeze(1) a.permute(-1,0,1) a.transpose(0,-1) a[0].T a.mT a[:,:1].expand(5,2,3,4)
    a.movedim(0,2) a.flip(0,2) a.diagonal(1,2,1) a.narrow(2,1,2) a.split(3,2)[1] a.chunk(2,0)[0]
    a.unbind(1)[2] a.clone() a.mT.contiguous() a.contiguous() a.to('cpu',copy=True) a.double()
    a[1] a[-1,1:,::2] a[...,None,0] a[1,2,3] a[:,3:] a[[1,0,1]] a[:,[0,0,2],[1,1,3]] a[a>0]
    a[[0,0],:,[1,1]] a[xp.tensor([True,False]),1:] a[np.array([[0,1],[1,1]])] a[xp.tensor(1)]
    a.tile(2,1,2) a.tile(2,1,3,1) a[0].repeat(2,1,2) a.repeat_interleave(2,1)
    a.repeat_interleave(xp.tensor([0,3,1]),1) a.repeat_interleave(2) a.roll(1) a.roll((1,-2),(0,2))
    a.tril() a.triu(1) (a*1).tril_(-1) a.diff() a.diff(2,1) a.diff(5) a.take(xp.tensor([0,5,5,-1]))
    a.index_select(1,xp.tensor([2,2,0])) a.gather(2,xp.tensor([[[0,0],[3,1]]]))
    a.take_along_dim(xp.tensor([[[2],[2]]]),1) a[:1].take_along_dim(xp.tensor([[[0]],[[3]]]),2)
    a.sort(1).values a.sort(descending=True).values xp.stack(list(a))
    xp.broadcast_to(a[0,0],(2,4)) xp.cat([a,a*2,a],-1) xp.stack((a,a[[1,0]]),2)
""".split()
REARRANGING = [
    *(case(source, real(2, 3, 4)) for source in SAME_IN_BOTH),
    case("a[::-1, ::-2]", real(2, 5), torch="a.flip(0, 1)[:, ::2]"),
    case("a.transpose([1, 2, 0])", real(2, 3, 4), torch="a.permute(1, 2, 0)"),
    case("a.get_by_slicing([(1, None, 2)])", real(5), torch="a[1::2]"),
    case("(a * 1).reshape_(3, 2)", real(2, 3), torch="a.reshape(3, 2)"),
    case("xp.asarray(a, copy=True)", real(3), torch="a.clone()"),
    case("xp.concat([a, xp.ones((1, 3)), b])", real(2, 3), real(4, 3)),
    case("xp.concat([a, b], axis=None)", real(2, 3), real(4), torch="xp.cat([a.flatten(), b])"),
    case("xp.concat([a, b], axis=1)", real(2, 0), real(2, 2)),
    case("np.concatenate([a, b])", real(2), real(3), torch="xp.cat([a, b])"),
    case("xp.stack([a, b], axis=-1)", real(), real()),
    case("xp.tile(a, (2, 2, 2, 2))", real(2, 1, 2, 2)),
    case("a.tile(0, 2)", real(2, 2)),
    case("a.diff(1, 0, b, c)", real(3, 2), real(1, 2), real(2, 2)),
    case("xp.take(a, [[0, 0], [2, 0]], axis=-1)", real(2, 3), torch="a[:, [[0, 0], [2, 0]]]"),
    case("xp.sort(a, axis=0)", real(4, 2), torch="a.sort(0).values"),
    case("xp.mul(*xp.meshgrid(a, b, indexing='ij'))", real(2), real(3)),
    kink("a.sort(stable=True, descending=True).values", [1, 2, 1, 2]),
]

WRITING = [
    case("put(a * 1, s[1:, ::2], b)", real(3, 4), real(2)),
    case("put(a * 1, 0, 5.0)", real(3, 4)),
    case("put(a * 1, a > 0, b)", real(3, 4), real()),
    case("put(a * 1, ([0, 2], [1, 1]), b)", real(3, 4), real(2)),
    case("put(a * 1, [0, 2, 0], b)", real(3), real(3), torch="xp.stack([b[2], a[1], b[1]])"),
    case("put(put(a.new_zeros(3, 2), 0, a), 2, a * a)", real(2)),
    case("put(a.new_zeros(3), [2, 0], a)", real(2)),
    case("put(a * 1, s[:], b)", real(3), real(1, 1, 3)),
    case("a.new_zeros(2, 3).copy_(a)", real(3)),
    case("(a * 1).copy_(b)", real(2, 3), real(2, 1)),
    case("(a * 1).fill_(2) + a", real(3)),
    case("a.new_empty(3).fill_(a)", real()),
    case("a.new_ones(3).mul_(a).add_(a).mul_(b)", real(3), real(3), torch="2 * a * b"),
    case("(y := a * 1).mul_(y)", real(3), torch="a * a"),
    case("(y := a * 1).add_(y.T)", real(3, 3), torch="a + a.T"),
    case("a.exp().add_(1).log_().relu_()", real(3), torch="(a.exp() + 1).log()"),
    case(
        "done((y := a + b)[1].mul_(b), y)",
        real(3, 2),
        real(2),
        torch="put(a + b, 1, (a[1] + b) * b)",
    ),
    case("done((y := a + b).T[0].add_(b[1]), y.exp())", real(3, 2), real(2)),
    case("done([v := (y := a * 1)[1:], y.mul_(3)], v)", real(4)),
    case("done([v := (y := a + b)[:3], y[2:].add_(b)], v * v)", real(5), real()),
    case("done([v := (y := a * 1).expand(2, 3), y[1:].sin_()], v)", real(3)),
    case("done((y := a.T * 1).diagonal().mul_(2), y)", real(3, 3)),
    case("done((y := a * 1).flip(0)[:2].mul_(2), y)", real(3), torch="a * xp.tensor([1, 2, 2])"),
    case("done((y := a * 1).T.reshape(-1).mul_(2), y)", real(2, 3)),
    case("put(y := a * 1, s[1:], y[:-1])", real(4), torch="xp.cat([a[:1], a[:-1]])"),
    case("put(y := a + b, 0, y[0].add_(b))", real(3), real()),
    case(
        "done([z := (y := a * 1).sin(), y[0].fill_(9)], z + y)",
        real(3),
        torch="a.sin() + put(a * 1, 0, 9)",
    ),
    case(
        "done((y := a.new_zeros(6)[::-2].add_(a))[1:].mul_(2), y)",
        real(3),
        torch="a * xp.tensor([1, 2, 2])",
    ),
]

EQUATIONS = {
    "ij->j": [(2, 3)], "ii": [(3, 3)], "iji->ji": [(2, 3, 2)], "ijiij->j": [(2, 3, 2, 2, 3)],
    "ij,kj": [(2, 3), (4, 3)], "ij,kl->ik": [(2, 3), (2, 2)], "ij,jk": [(2, 1), (3, 2)],
    "...ij,...jk": [(2, 1, 2, 3), (3, 3, 2)], "i...,...->i": [(2, 3), (2, 1)], ",i": [(), (3,)],
    "ii,ij,j->j": [(2, 2), (2, 3), (3,)], "bi,ijk,bj->bk": [(2, 3), (3, 2, 2), (2, 2)],
}  # fmt: skip
EINSUMS = [
    *(
        case(
            f"xp.einsum('{equation}', {', '.join('abc'[: len(shapes)])})",
            *(real(*s) for s in shapes),
        )
        for equation, shapes in EQUATIONS.items()
    ),
    case("xp.einsum('ij,jk,kl,li', a, b, a, b)", real(2, 3), real(3, 2)),
]

ONCE, REPEATS = "xp.tensor([[2, 0], [1, 2]])", "xp.tensor([[2, 0, 2], [1, 1, 1]])"
SCATTERING = [
    case(f"a.scatter(1, {ONCE}, b)", real(3, 3), real(2, 2)),
    case(
        f"a.scatter(1, {ONCE}, b)", real(3, 3), real(3, 4), torch=f"a.scatter(1, {ONCE}, b[:2, :2])"
    ),
    case(f"a.scatter(0, {ONCE}, 2.0)", real(3, 3)),
    case(
        f"a.scatter(0, {ONCE}, b)",
        real(3, 3),
        real(),
        torch=f"a.scatter(0, {ONCE}, b.expand(2, 2))",
    ),
    case("a.scatter(0, [1, 1], b)", real(2), real(2), torch="xp.stack([a[0], b[1]])"),
    case("a.scatter(0, xp.tensor(0), b)", real(), real()),
    case(f"a.scatter_add(-1, {REPEATS}, b)", real(3, 4), real(2, 3)),
    case(f"done((y := a * 1)[1:].scatter_add_(1, {REPEATS}, b), y)", real(3, 4), real(2, 3)),
    *(
        case(
            f"a.scatter_reduce(1, {REPEATS}, b, '{how}', include_self={own})",
            real(3, 4),
            real(2, 3),
        )
        for how in ("sum", "prod", "mean", "amax", "amin")
        for own in (True, False)
    ),
    case(
        "a.scatter_reduce(0, [0, 0, 1, 1, 2], b, 'prod')",
        [2, 3, 0],
        [0, 5, 0, 0, 4],
        torch="a * xp.stack([b[0] * b[1], b[2] * b[3], b[4]])",
    ),
    kink("a.scatter_reduce(0, xp.tensor([0, 0, 1, 1]), b, 'amax')", [2, 1], [2, 2, 3, 3]),
    case("a.index_add(1, xp.tensor([2, 0, 2]), b, alpha=-2)", real(2, 4), real(2, 3)),
    case("a.index_copy(-2, xp.tensor([2, 0]), b)", real(3, 2), real(2, 2)),
    case("a.index_copy(0, [1, 1], b)", real(2, 3), real(2, 3), torch="xp.stack([a[0], b[1]])"),
    case("a.topk(2).values", real(2, 5)),
    case("a.topk(1).values", real()),
    case("a.topk(2, 0, largest=False).values", real(4, 2)),
    case("a.kthvalue(2, 0).values", real(4, 2)),
    case("a.kthvalue(2, keepdim=True).values", real(2, 3)),
    case("a + 0 * a.bernoulli()", between(0.2, 0.8, 3)),
]

CLASSES = "xp.tensor([2, 0, 3])"
LAYERS = [
    *(
        case("F.linear(a, b, c)", real(*lead, 3), real(4, 3), real(4))
        for lead in ((), (2,), (2, 5))
    ),
    case("F.linear(a, b)", real(2, 1, 2, 3), real(4, 3)),
    case("F.linear(a, weight=b, bias=c)", real(0, 3), real(4, 3), real(4)),
    case("F.embedding(xp.tensor([[1, 1], [3, 0]]), a)", real(5, 2)),
    *(
        case(f"F.scaled_dot_product_attention({arguments})", *(real(*shape) for shape in shapes))
        for arguments, *shapes in [
            ("a, b, c", (2, 3, 2), (4, 2), (1, 4, 3)),
            ("a, a, b, is_causal=True, scale=0.3", (5, 2), (5, 3)),
            ("a, b, c, enable_gqa=True", (4, 2, 2), (2, 3, 2), (1, 3, 2)),
            ("a, b, b, c", (2, 2, 3), (2, 4, 3), (2, 4)),
            ("a, b, b, xp.tensor([[True, False, True], [False] * 3])", (2, 2), (3, 2)),
        ]
    ),
    case("recur(xp.nn.RNNCell(2, 2, False), a, a, b)", real(3, 2), real(2, 2)),
    case("recur(xp.nn.GRUCell(2, 2, False), a, b[0], b)", real(2), real(6, 2)),
    case("recur(xp.nn.LSTMCell(2, 2, False), a, (b, b), c)[0]", real(1, 2), real(1, 2), real(8, 2)),
    case("F.silu(a)", real(5)),
    case("F.hardswish(a * 2) * F.leaky_relu(a, 0.2) * F.silu(a * 1, inplace=True)", real(9)),
    case("F.hardtanh(a) * F.relu6(a * 4, inplace=True)", real(9)),
    case("F.binary_cross_entropy(a, b)", between(0.2, 0.8, 4), between(0.2, 0.8, 4)),
    case("F.dropout(a, 1.0) + F.dropout(a, 0.5, False)", real(5)),
    *(
        case(f"F.{call}, reduction={reduction!r})", *inputs)
        for reduction in ("mean", "sum", "none")
        for call, *inputs in (
            ("mse_loss(a, b", real(2, 3), real(2, 3)),
            (f"cross_entropy(a, {CLASSES}", real(3, 4)),
            (f"cross_entropy(a, {CLASSES}, ignore_index=0", real(3, 4)),
            ("cross_entropy(a, xp.tensor([[1, -100], [0, 2]])", real(2, 3, 2)),
            (f"nll_loss(a, {CLASSES}, ignore_index=0", real(3, 4)),
            ("cross_entropy(a, xp.tensor(1)", real(3)),
            ("cross_entropy(a, b.softmax(1)", real(3, 4), real(3, 4)),
        )
    ),
    kink("F.cross_entropy(a, xp.tensor([0, 1]))", [[1000, -1000, 0], [1, 2, -np.inf]]),
]

FULL_CONVOLUTION = "sum(F.pad(a * k, (i, len(b) - 1 - i)) for i, k in enumerate(b))"
SIGNALS = [
    case(
        "xp.view_as_real(xp.fft.fft(a, 4) * xp.fft.ifft(xp.view_as_complex(b)))",
        real(3),
        real(4, 2),
    ),
    case("xp.fft.irfft(xp.fft.rfft(a).sin(), 5) * xp.fft.hfft(xp.fft.ihfft(a), 5)", real(4)),
    case("xp.fft.rfft2(a, (3, 3), norm='ortho').imag", real(2, 4)),
    case("xp.convolve(a, b)", real(4), real(3), torch=FULL_CONVOLUTION),
]

NUMPY_NAMES = [
    case("xp.kron(a, b)", real(2, 3), real(2, 1, 2)),
    case("xp.cov(a) + xp.corrcoef(a)", real(2, 4)),
    case("xp.cov(a, aweights=b)", real(2, 3), positive(3)),
    case("sum(xp.gradient(a)) * sum(xp.gradient(a, edge_order=2))", real(3, 4)),
    case("xp.trapezoid(a, b)", real(2, 3), real(3)),
]

# The inputs of these get imaginary parts too, from complex_arrays().
COMPLEX = [
    *(
        case(" + ".join(f"a.{name}()" for name in names.split()), real(3))
        for names in [
            "abs conj neg square reciprocal sqrt rsqrt", "exp expm1 log log2 log10 log1p",
            "sin cos tan sinh cosh tanh", "asin acos atan asinh acosh atanh", "sum mean prod norm",
        ]
    ),
    case("a.sign()", real(3), torch="a.sgn()"),
    case("a * b / (b.real - 3j) + a.addcmul(a, b, value=2j).add(b, alpha=1j)", real(2, 3), real(3)),
    case("a**b + (-2.0) ** a + a**1.5j + (-b.abs()) ** a", real(3), real(3)),
    case("a.var(0, correction=0) + a.std(0, correction=1) + a.norm(3, 0)", real(3, 2)),
    case("a.cumsum(0) * a.cumprod(0) + a.diff().sum()", real(4)),
    case("(a @ b).addmm(a, b, beta=2j, alpha=1 - 1j)", real(2, 3), real(3, 2)),
    case("xp.einsum('ij,kj->ki', a, b)", real(2, 3), real(2, 3)),
    case("xp.kron(xp.cov(a), b) + xp.gradient(b)[0]", real(2, 3), real(3),
         torch="xp.kron(xp.cov(a), b) + xp.gradient(b)[0][0]"),
    case("xp.linalg.solve(a, b) * xp.linalg.det(a) + xp.linalg.inv(a)", invertible(2, 2), real(2)),
    case("sum(xp.linalg.slogdet(a)) + xp.linalg.cholesky(a @ a.conj().mT)", invertible(3, 3)),
    case("(lambda w, v: v * w.exp() @ v.conj().T)(*xp.linalg.eigh(a + a.conj().T))", real(3, 3)),
    case("(lambda w, v: (v.abs() * w.exp()).sum(1))(*xp.linalg.eig(a))", real(3, 3)),
    case("(lambda u, s, vh: u * s.exp() @ vh)(*xp.linalg.svd(a, False))", real(3, 2)),
    case("(lambda q, r: q.exp() @ r)(*xp.linalg.qr(a)) + xp.linalg.pinv(a).T", real(2, 3)),
    case("xp.linalg.lu_factor(a).LU * xp.linalg.svdvals(a)", real(3, 2)),
    case("xp.linalg.vecdot(a, b) + xp.tensordot(a, b, 1)", real(2, 3), real(3)),
    case("xp.concat([a[[0, 0]], a.flip(0).where(a.real > 0, 1j)]).tile((2,))", real(3)),
    case("done((z := a * 1).imag.add_(b.real), z)[1:].real.mul_(2) * z", real(2), real(2)),
    case("done(xp.view_as_complex(x := xp.view_as_real(a).clone())[1:].mul_(b), x)",
         real(3), real(2)),
    case("(z := a * 1).imag * done(xp.view_as_real(z)[0].add_(b.real), 1)", real(3), real(2)),
    *(
        case(f"xp.fft.{name}(a{part}, {n}, 0, {norm!r})", real(4, 2))
        for name, part in [
            ("fft", ""), ("ifft", ""), ("irfft", ""), ("hfft", ""),
            ("rfft", ".real"), ("ihfft", ".imag"),
        ]
        for n, norm in [(None, "backward"), (9, "forward"), (3, "ortho")]
    ),
    case("xp.fft.irfft2(xp.fft.rfft2(a.real, (3, 4)) * b, (4, 3))", real(2, 5), real(3)),
    case("xp.convolve(a, b)", real(4), real(3), torch=FULL_CONVOLUTION),
    case("xp.signal.convolve(a, b, 'same', 'fft')", real(2), real(4),
         torch=f"{FULL_CONVOLUTION}[1:3]"),
    case("xp.correlate(a, b.flip(0).conj())", real(4), real(3), torch=f"{FULL_CONVOLUTION}[2:4]"),
]  # fmt: skip


def complex_arrays(case, which=None):
    """With imaginary parts for every input, or for the one at that position."""
    rng = np.random.default_rng(11)
    return [
        np.asarray(a + 1j * rng.uniform(-0.5, 0.5, a.shape)) if which in (None, i) else a
        for i, a in enumerate(case.arrays())
    ]


WITH_NAN = "a.masked_fill(a.detach() > 1, float('nan'))"
STATISTICS = [
    case("a.logit() + a.erfinv() * xp.special.ndtr(a) + a.xlogy(b)",
         between(0.1, 0.9, 3), positive(2, 3)),
    case(f"xp.nansum({WITH_NAN}, 0) * xp.nanmean({WITH_NAN})", real(4, 3)),
    case(f"xp.nanmax({WITH_NAN}, 0) * xp.nanmin({WITH_NAN})", real(4, 3),
         torch="a.masked_fill(a > 1, -9).amax(0) * a.min()"),
    case("xp.quantile(a, b, 1)", real(2, 5), between(0.1, 0.9, 2)),
    case(f"xp.nanmedian({WITH_NAN}, 0)", real(6, 2), torch=f"xp.nanquantile({WITH_NAN}, 0.5, 0)"),
    case("xp.partition(a, 1)[1]", real(4), torch="a.kthvalue(2).values"),
    case("xp.bincount(xp.tensor([2, 0, 2]), a)", real(3),
         torch="a.new_zeros(3).index_add(0, xp.tensor([2, 0, 2]), a)"),
]  # fmt: skip

CASES = [*UNARY, *BINARY, *REDUCTIONS, *PRODUCTS, *REARRANGING, *WRITING, *LAYERS]
CASES += [*EINSUMS, *SCATTERING, *SIGNALS, *STATISTICS, *NUMPY_NAMES]
