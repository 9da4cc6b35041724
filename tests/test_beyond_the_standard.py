"""What the standard's functions do where it is silent, their methods, and their errors."""

import itertools
import math

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, laid_out, sample

import tftensor as tft
from tftensor import AxisError, RankError, ShapeError

INDEX = np.array([[[2, 0]], [[1, 1]]])

# A method on shape (2, 3, 4), and the same in NumPy.
METHODS = [
    ("x.flip(0, 2)", "np.flip(x, (0, 2))"),
    ("x.flip([1])", "np.flip(x, 1)"),
    ("x.roll([1, 2], [0, 2])", "np.roll(x, (1, 2), (0, 2))"),
    ("x.roll([1, 2, 3, 4, 5], [1] * 5)", "np.roll(x, 15, 1)"),
    ("x.roll(2**70 + 1, 2)", "np.roll(x, 1, 2)"),
    ("x.tril(-1)", "np.tril(x, -1)"),
    ("x.clone().tril_(1)", "np.tril(x, 1)"),
    ("x.clone().triu_(diagonal=1)", "np.triu(x, 1)"),
    ("x.tril(2**70)", "x"),
    ("x.repeat(2, 1, 3, 1)", "np.tile(x, (2, 1, 3, 1))"),
    ("x.tile(2)", "np.tile(x, 2)"),
    ("x.repeat_interleave([1, 0, 2], dim=1)", "np.repeat(x, [1, 0, 2], 1)"),
    ("x.movedim([0, 1], [2, 0])", "np.moveaxis(x, [0, 1], [2, 0])"),
    ("x.diagonal(1, 2, 0)", "x.diagonal(1, 2, 0)"),
    ("x.diagonal()", "x.diagonal()"),
    ("x[0].t()", "x[0].T"),
    ("x.narrow(2, -3, 2)", "x[:, :, 1:3]"),
    ("x.narrow(1, 3, 0)", "x[:, 3:]"),
    ("x.unbind(1)", "[x[:, 0], x[:, 1], x[:, 2]]"),
    ("x.split(3, -1)", "np.split(x, [3], -1)"),
    ("x.split([1, 0, 2], 1)", "np.split(x, [1, 1], 1)"),
    ("x.split(range(3), 1)", "np.split(x, [0, 1], 1)"),
    ("x.split(np.array([3, 1]), 2)", "np.split(x, [3], 2)"),
    ("x.chunk(3, 2)", "np.split(x, 2, 2)"),
    ("x[:0].chunk(2)", "[x[:0], x[:0]]"),
    ("x.contiguous().view(-1, 4)", "x.reshape(6, 4)"),
    ("x.flatten().view_as(x)", "x"),
    ("x.reshape_as(x.T)", "x.reshape(4, 3, 2)"),
    ("x[0].expand_as(x)", "np.stack([x[0], x[0]])"),
    ("x.take([[0, 23], [-1, 5]])", "x.take([[0, 23], [-1, 5]])"),
    ("x.take([], 1)", "x[:, :0]"),
    ("x.take(2, 1)", "x[:, 2]"),
    ("x.index_select(1, [2, 0])", "x[:, [2, 0]]"),
    ("x.index_select(1, 2)", "x[:, 2:]"),
    ("x.gather(2, INDEX)", "np.take_along_axis(x[:, :1], INDEX, 2)"),
    ("x.take_along_dim(INDEX, 2)", "np.take_along_axis(x, INDEX, 2)"),
    ("x.take_along_dim(INDEX)", "x.ravel()[INDEX.ravel()]"),
    ("x.masked_fill(x[0] > 2, 7)", "np.where(x[0] > 2, 7, x)"),
    ("x.clone().masked_fill_(x > 2, 7)", "np.where(x > 2, 7, x)"),
    ("x.masked_fill(x > 2, 7.5)", "np.where(x > 2, 7, x)"),
    ("x.masked_fill(x > 2, tft.tensor(7))", "np.where(x > 2, 7, x)"),
    ("tft.isin(x, x[0, 0], invert=True)", "np.isin(x, x[0, 0], invert=True)"),
    ("x.nonzero()", "np.argwhere(x)"),
    ("x.nonzero(as_tuple=True)", "x.nonzero()"),
    ("x.count_nonzero([0, 2])", "np.count_nonzero(x, (0, 2))"),
    ("tft.count_nonzero(x, dim=1, keepdim=True)", "np.count_nonzero(x, 1, keepdims=True)"),
    ("x[0, 0].diff(prepend=range(2))", "np.diff(x[0, 0], prepend=range(2))"),
    ("x.type_as(tft.ones(1))", "x.astype('f4')"),
    ("x.to('cpu', non_blocking=True)", "x"),
    ("x.clone().copy_(x[0], non_blocking=True)", "np.stack([x[0], x[0]])"),
    ("x.diff(2, 1, 5, x)", "np.diff(x, 2, 1, np.int16(5), x)"),
    ("x.diff(append=x[0, 0, 0])", "np.diff(x, append=x[0, 0, 0])"),
    ("x[0].mm(x[1].T)", "x[0] @ x[1].T"),
    ("x.bmm(x.mT)", "x @ x.mT"),
    ("x[0].mv(x[1, 0])", "x[0] @ x[1, 0]"),
    ("x[0, 0].outer(x[1, :, 0])", "np.outer(x[0, 0], x[1, :, 0])"),
    ("x.bool(), x.int(), x.long()", "[x.astype(t) for t in ('?', 'i4', 'i8')]"),
    ("x.half(), x.float(), x.double()", "[x.astype(t) for t in ('f2', 'f4', 'f8')]"),
    ("tft.cat([x, x], dim=-1)", "np.concatenate([x, x], -1)"),
    ("tft.stack((part for part in x), dim=1)", "np.stack(list(x), 1)"),
    ("tft.concat([x] * 300, 1)", "np.concatenate([x] * 300, 1)"),
    ("tft.squeeze(x[:1, :1])", "x[0, 0]"),
    ("tft.expand_dims(x[0], [0, 2])", "x[0][None, :, None]"),
    ("tft.tensordot(x, x, [[0, 1], [0, 1]])", "np.tensordot(x, x, [[0, 1], [0, 1]])"),
    ("tft.tensordot(x, x, (2, 2))", "np.tensordot(x, x, (2, 2))"),
    ("tft.linalg.matrix_power(x[:, :, :3], 3)", "np.linalg.matrix_power(x[:, :, :3], 3)"),
]


@pytest.mark.parametrize(("ours", "theirs"), METHODS)
def test_methods_and_extra_arguments(rng, ours, theirs):
    for layout in LAYOUTS:
        tensor, array = laid_out(sample(rng, (2, 3, 4), "int16"), layout)
        actual = eval(ours, globals() | {"x": tensor})
        expected = eval(theirs, globals() | {"x": array})
        if not isinstance(actual, tuple):
            actual, expected = [actual], [expected]
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)


def test_reshape_refuses_to_copy_exactly_when_it_would_have_to():
    shapes = [s for n in range(1, 5) for s in itertools.product([1, 2, 3, 4, 6, 24], repeat=n)]
    shapes = [shape for shape in shapes if math.prod(shape) == 24]
    whole = tft.arange(96).reshape(2, 6, 1, 8)
    sources = [whole[:, :3, :, :4], whole[:, :3, :, ::2], whole[:, ::-2, :, ::-2], whole[0, :3]]
    sources += [whole[0, :3].T, whole[0, 0, 0, :4].expand(2, 3, 4)]
    refused = 0
    for x, shape in itertools.product(sources, shapes):
        if np.shares_memory(x.numpy().reshape(shape), x.numpy()):
            assert np.shares_memory(tft.reshape(x, shape, copy=False).numpy(), x.numpy())
        else:
            refused += 1
            with pytest.raises(ValueError, match="needs a copy"):
                tft.reshape(x, shape, copy=False)
        assert not np.shares_memory(tft.reshape(x, shape, copy=True).numpy(), x.numpy())
    assert refused > 0


@pytest.mark.parametrize(
    "code",
    [
        "tft.roll(x, 0)", "tft.tile(x, [])", "tft.repeat(x, 1)", "tft.concat([x])",
        "tft.tril(x, 9)", "tft.diff(x, n=0)", "tft.meshgrid(x[0])[0]", "tft.astype(x, x.dtype)",
        "tft.linalg.matrix_power(x, 1)", "tft.fft.fftn(x, axes=[])", "tft.fft.fftshift(x, axes=[])",
    ],
)  # fmt: skip
def test_a_copy_with_nothing_to_change_is_still_a_copy(code):
    x = tft.ones((2, 2), dtype="complex64")
    eval(code).fill_(0)
    assert x.tolist() == [[1, 1], [1, 1]]


def test_result_type_is_the_dtype_of_arithmetic():
    tensors = [tft.zeros(1, dtype=dtype) for dtype in tft.supported_dtypes]
    for x, other in itertools.product(tensors, [*tensors, True, 1, 1.0, 1j]):
        pair = {x.dtype.name, str(getattr(other, "dtype", ""))}
        if "uint64" in pair and any(name.startswith("int") for name in pair):
            assert not tft.can_cast(x, other.dtype)
            assert tft.result_type(x, other, tft.float64) == tft.float64
        else:
            assert tft.result_type(x, other) == (x * other).dtype
    assert tft.result_type(1, 2.0) == tft.float32
    assert tft.result_type("int8", np.uint8, np.zeros(1, "int8"), np.int32(1)) == tft.int32


def test_the_parts_of_a_complex_tensor_can_be_assigned():
    z = tft.tensor([1 + 2j, 3 + 4j])
    z.imag *= -1
    z.real = [5, 6]
    assert z.tolist() == [5 - 2j, 6 - 4j]
    with pytest.raises(TypeError, match="no imaginary part"):
        z.real.imag = 1


def test_pythons_round_takes_rank_0():
    x = tft.tensor([1.0, 2.0, 4.0])
    assert (
        repr((round(np.mean(x), 2), round(x.mean()), round(tft.tensor(14), -1))) == "(2.33, 2, 10)"
    )


def test_limits_of_half_precision():
    half, brain = tft.finfo(tft.float16), tft.finfo(tft.bfloat16)
    assert (half.eps, half.max, half.tiny) == (2**-10, 65504, 2**-14)
    assert (brain.bits, brain.eps, brain.tiny) == (16, 2**-7, 2**-126)
    assert brain.max == np.uint32(0x7F7F0000).view(np.float32)
    assert tft.isdtype(tft.bfloat16, "real floating")


@pytest.mark.parametrize("dtype", [*DTYPES[:2], "float16", "bfloat16"])
def test_linalg_and_fft_of_other_dtypes_compute_in_float32(dtype):
    x = tft.tensor([[1, 1], [0, 1]], dtype=dtype)
    real = dtype if "float" in dtype else "float32"
    for made, expected in [
        (tft.linalg.inv(x), [[1, -1], [0, 1]]),
        (tft.linalg.matrix_norm(x, ord=1), 2),
        (tft.linalg.pinv(x[:1, :1]), [[1]]),
        (tft.linalg.vector_norm(x[1] * 300.0), 300),  # its square overflows float16
    ]:
        assert (made.dtype.name, made.float().tolist()) == (real, expected)
    assert_same(tft.fft.fft(x), np.array([[2, 0], [1, -1]], "complex64"))
    assert_same(tft.linalg.eigvals(x), np.array([1, 1], "complex64"))


def test_matrices_without_elements_or_rank():
    empty, zeros = tft.zeros((2, 0, 3)), tft.zeros((3, 3))
    assert tft.linalg.matrix_rank(empty).tolist() == [0, 0]
    assert tft.linalg.pinv(empty).shape == (2, 3, 0)
    for order in ("fro", "nuc", 1, 2, math.inf):
        assert tft.linalg.matrix_norm(empty, ord=order).tolist() == [0, 0]
    assert tft.linalg.matrix_rank(zeros).item() == 0
    assert tft.linalg.pinv(zeros).tolist() == zeros.tolist()


@pytest.mark.parametrize(("module", "name"), [("linalg", "svdvals")])
def test_numpy_is_handed_the_tensors_own_memory(monkeypatch, module, name):
    x, original, shared = tft.rand((6, 4)).T, getattr(getattr(np, module), name), []

    def spy(array, **options):
        shared.append(np.shares_memory(array, x.numpy()))
        return original(array, **options)

    monkeypatch.setattr(getattr(np, module), name, spy)
    getattr(getattr(tft, module), name)(x)
    assert shared == [True]


@pytest.mark.parametrize(
    "code",
    [
        "eye(2", "linspace(0, 1, 2", "full_like(x, 2",
        *(f"{name}_like(x" for name in ("empty", "zeros", "ones", "rand", "randn")),
    ],
)  # fmt: skip
def test_factories_take_requires_grad(code):
    scope = {"tft": tft, "x": tft.ones(2).requires_grad_()}
    assert not eval(f"tft.{code})", scope).requires_grad
    assert eval(f"tft.{code}, requires_grad=True)", scope).requires_grad


def test_random_factories_like_a_tensor():
    x = tft.zeros((2, 3), dtype="float64")
    assert_same(tft.rand_like(x, seed=1), tft.rand((2, 3), 1, dtype="float64").numpy())
    assert_same(tft.randn_like(x, seed=1, dtype="float32"), tft.randn((2, 3), 1).numpy())


# x is float32 of shape (2, 3).
BAD_INPUT = [
    ("x.__array_namespace__(api_version='2020.10')", ValueError, "2020.10"),
    ("x.to_device('tpu')", (RuntimeError, ValueError), "tpu"),
    ("x.to_device('cpu', stream=1)", ValueError, "stream"),
    ("tft.zeros_like(x, device='tpu')", (RuntimeError, ValueError), "tpu"),
    ("tft.__array_namespace_info__().dtypes(kind='real')", ValueError, "'real' is not one of"),
    ("x[0].mT", ShapeError, r"\(3,\)"),
    ("x[None].t()", ShapeError, "mT"),
    ("x.max(0, 1.5)", TypeError, "keepdims must be a bool"),
    ("x.var(0, [1])", TypeError, "keepdims must be a bool"),
    ("x.count_nonzero(0, 'int8')", TypeError, "keepdims must be a bool"),
    ("x.argsort(0, 'stable')", TypeError, "descending must be a bool"),
    ("tft.max(x, tft.tensor([0, 1]))", TypeError, "use maximum"),
    ("x.sum(1.0)", TypeError, "an axis must be an integer, not 1.0"),
    ("np.sum(x, axis=2)", np.exceptions.AxisError, "^sum: axis 2"),
    ("tft.zeros(2, 3, tft.int8)", TypeError, r"integers, not \(2, 3, tftensor.int8"),
    ("x.view('int9')", TypeError, "'int9' is not a dtype"),
    ("tft.tensor([1j], 'float32')", TypeError, "complex number does not fit float32"),
    ("divmod('text', x)", TypeError, "divmod"),
    ("x.type_as(np.ones(1))", TypeError, "needs a tensor"),
    ("x.norm('nuc')", ValueError, "matrix_norm"),
    ("x.norm(1j)", TypeError, "must be real"),
    ("round(x)", TypeError, "rank 0"),
    ("tft.save(x, 'x.npy')", TypeError, "path comes first"),
    ("tft.Tensor([1, 2, 3], [2, 2])", ShapeError, r"3 elements, which do not fit shape \(2, 2"),
    ("tft.eye(-1)", ShapeError, "eye"),
    ("tft.eye(2**64 + 2)", OverflowError, "64 bits"),
    ("tft.eye(2.0)", TypeError, "float"),
    ("tft.linspace(0, 1, -1)", ValueError, "num"),
    ("tft.linspace(0, 1, 2**64 + 2)", OverflowError, "num"),
    ("tft.linspace('0', 1, 2)", TypeError, "start and stop"),
    ("tft.linspace(0, 1j, 2, dtype='float32')", TypeError, "complex"),
    ("tft.meshgrid(x[0], indexing='yx')", ValueError, "'yx'"),
    ("tft.meshgrid(*[x[0]] * 9)", RankError, "rank"),
    ("tft.concat([])", ValueError, "concat"),
    ("tft.concat([x, x.T])", ShapeError, r"\(3, 2\)"),
    ("tft.concat([x, x], axis=2)", AxisError, "axis 2"),
    ("tft.concat([x, x], axis=2**32)", AxisError, "out of range"),
    ("tft.concat([x, x], axis=1, dim=1)", TypeError, "not both"),
    ("tft.concat([x, 'text'])", TypeError, "str"),
    ("tft.stack([x, x[:1]])", ShapeError, r"\(1, 3\)"),
    ("tft.stack([x[(None,) * 6]])", RankError, "rank"),
    ("tft.expand_dims(x, 3)", IndexError, "axis 3"),
    ("tft.expand_dims(x, (0, -4))", AxisError, "twice"),
    ("tft.expand_dims(x, tuple(range(7)))", RankError, "rank"),
    ("tft.squeeze(x, 0)", ShapeError, "not of size 1"),
    ("tft.moveaxis(x, (0, 1), 0)", ValueError, "2 axes have 1"),
    ("tft.flip(x, (0, 0))", AxisError, "twice"),
    ("tft.unstack(x[0, 0])", AxisError, "rank 0"),
    ("tft.reshape(x, (4, -1), copy=False)", ShapeError, "cannot become"),
    ("tft.broadcast_to(x, (3, 3))", ShapeError, r"\(3, 3\)"),
    ("tft.broadcast_arrays(x, x.T)", ShapeError, r"\(2, 3\) and \(3, 2\)"),
    ("tft.roll(x, (1, 2), axis=0)", ValueError, "2 shifts"),
    ("tft.roll(x, 1.5)", TypeError, "float"),
    ("tft.tile(x, (-1, 1))", ValueError, "tile"),
    ("tft.tile(x, (2**62, 2**62))", ShapeError, "tile"),
    ("tft.tile(x, [1] * 9)", RankError, "rank"),
    ("tft.repeat(x, -1)", ValueError, "repeat"),
    ("tft.repeat(x, [1, 2], axis=1)", ShapeError, "repeat"),
    ("tft.repeat(x, 1.5)", TypeError, "float32"),
    ("tft.repeat(x, 2**62)", ShapeError, "repeat"),
    ("x.repeat(2)", ShapeError, "repeat_interleave"),
    ("tft.tril(x[0])", ShapeError, "tril"),
    ("tft.take(x, [6])", IndexError, "6"),
    ("tft.take(x, [0.5])", (TypeError, IndexError), "float32"),
    ("tft.take_along_axis(x, [0])", ShapeError, "take_along_axis"),
    ("x.gather(0, [[0, 0, 0, 0]])", ShapeError, r"\(1, 4\)"),
    ("x.index_select(0, [[0]])", ShapeError, "vector"),
    ("x.masked_fill(x, 0)", TypeError, "must be bool"),
    ("x.masked_fill_(x[None] > 0, 0)", ShapeError, r"\(1, 2, 3\)"),
    ("x.narrow(1, 2, 2)", IndexError, "do not fit"),
    ("x.split([1, 1], 1)", ShapeError, "axis of 3"),
    ("x.split(0)", ValueError, "positive"),
    ("x.chunk(0)", ValueError, "positive"),
    ("x.mm(x[0])", ShapeError, "ranks"),
    ("tft.nonzero(x[0, 0])", ShapeError, "rank 0"),
    ("tft.diff(x, n=-1)", ValueError, "diff: n"),
    ("tft.diff(x, prepend=x.T)", ShapeError, r"\(3, 2\)"),
    ("tft.tensordot(x, x, 3)", AxisError, "3 axes"),
    ("tft.tensordot(x, x, 1)", ShapeError, "tensordot"),
    ("tft.tensordot(x, x, ([0, 1], [0]))", ValueError, "one length"),
    ("tft.vecdot(x, x[:, :1])", ShapeError, "vecdot"),
    ("tft.result_type()", ValueError, "at least one"),
    ("tft.result_type(tft.uint64, tft.int8)", TypeError, "uint64"),
    ("tft.astype(x, None)", TypeError, "not a dtype"),
    ("tft.isdtype(x.dtype, ('real floating', 'float'))", ValueError, "'float'"),
    ("tft.finfo(tft.int8)", TypeError, "int8"),
    ("tft.iinfo(x)", TypeError, "float32"),
    ("tft.linalg.inv(x)", ShapeError, r"inv: .*\(2, 3\)"),
    ("tft.linalg.inv(x[:, :2])", np.linalg.LinAlgError, "Singular"),
    ("tft.linalg.cholesky(-x[:, :2])", np.linalg.LinAlgError, "positive definite"),
    ("tft.linalg.svd(x[0])", ShapeError, "svd"),
    ("tft.linalg.qr(x, mode='raw')", ValueError, "'raw'"),
    ("tft.linalg.solve(tft.eye(3), x)", ShapeError, "rows"),
    ("tft.linalg.solve(tft.eye(3), 1.0)", ShapeError, "rows"),
    ("tft.linalg.solve(tft.ones((2, 1, 1)), tft.ones((3, 1, 1)))", ShapeError, "broadcast"),
    ("tft.linalg.cross(x, x, axis=0)", ShapeError, "size 3"),
    ("tft.linalg.outer(x, x)", ShapeError, "outer"),
    ("tft.linalg.matrix_power(tft.eye(2), 0.5)", TypeError, "float"),
    ("tft.linalg.matrix_norm(x, ord=3)", ValueError, "ord"),
    ("tft.linalg.matrix_norm(x, ord=None)", ValueError, "ord"),
    ("tft.linalg.vector_norm(x, ord='fro')", ValueError, "ord"),
    ("tft.fft.rfft(x * 1j)", TypeError, "complex64"),
    ("tft.fft.fft(x, axis=2)", AxisError, "fft: axis 2"),
    ("tft.fft.fft(x, n=0)", ValueError, "points"),
    ("tft.fft.fft(x, norm='none')", ValueError, "norm"),
    ("tft.fft.fftn(x, s=[2], axes=[0, 1])", ValueError, "1 lengths"),
    ("tft.fft.rfftn(x, axes=[])", AxisError, "at least one"),
    ("tft.fft.fftfreq(0)", ValueError, "positive n"),
    ("tft.fft.rfftfreq(4, dtype='int8')", TypeError, "int8"),
]


@pytest.mark.parametrize(("code", "error", "message"), BAD_INPUT, ids=[row[0] for row in BAD_INPUT])
def test_bad_input(code, error, message):
    x = tft.ones((2, 3))
    with pytest.raises(error, match=message):
        eval(code)
    assert x.tolist() == [[1] * 3] * 2


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_linspace_needs_only_its_values_to_fit(dtype):
    stop = 256 if dtype == "uint8" else -129
    expected = np.linspace(0, stop, 4, endpoint=False, dtype=dtype)
    assert_same(tft.linspace(0, stop, 4, endpoint=False, dtype=dtype), expected)
    for too_far, endpoint in ((stop, True), (2 * stop, False)):
        with pytest.raises(OverflowError):
            tft.linspace(0, too_far, 4, dtype=dtype, endpoint=endpoint)


@pytest.mark.parametrize("order", list(itertools.permutations(["uint64", "int8", "float32"])))
def test_joins_promote_alike_in_any_order(order):
    arrays = [tft.ones(1, dtype=dtype) for dtype in order]
    assert (
        tft.concat(arrays).dtype == tft.stack(arrays).dtype == tft.result_type(*order) == "float32"
    )
