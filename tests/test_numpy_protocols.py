"""Calls through np.* on tensors, against the same calls on arrays."""

import collections
import enum
import itertools

import numpy as np
import pytest
from support import DTYPES, assert_same, run_python, sample

import tftensor as tft
from tftensor._interop.numpy_calls.functions import FUNCTIONS, GIVING_ARRAYS
from tftensor._interop.numpy_calls.ufuncs import OPERATIONS

pytestmark = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")

PAIRED = ["bool", "uint8", "int8", "int32", "uint64", "float16", "float32", "float64", "complex64"]


def small(rng, shape, dtype):
    """From 1 to 5, where no function overflows and a rounding difference stays one."""
    if dtype == "bool" or np.dtype(dtype).kind in "iu":
        return rng.integers(dtype != "bool", 2 if dtype == "bool" else 6, shape).astype(dtype)
    values = rng.uniform(1, 5, shape) + (np.dtype(dtype).kind == "c") * 0.5j
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def as_tensors(values):
    return [tft.tensor(each) if isinstance(each, np.ndarray) else each for each in values]


def assert_like(actual, expected):
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_like(*pair)
        return
    assert isinstance(actual, tft.Tensor)
    expected = np.asarray(expected)
    if expected.dtype.kind not in "fc":
        assert_same(actual, expected)
        return
    close = 16 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(actual.numpy(), expected, close, close, strict=True)


def assert_agrees(function, *arrays, tensors=None):
    """The same answer or the same kind of error."""
    tensors = tensors or as_tensors(arrays)
    try:
        expected = function(*arrays)
    except (TypeError, OverflowError) as error:
        with pytest.raises(TypeError if isinstance(error, TypeError) else OverflowError):
            function(*tensors)
    else:
        assert_like(function(*tensors), expected)


@pytest.fixture
def no_export(monkeypatch):
    """Calls a function while tensors cannot reach NumPy, which shows that libtensor computes."""

    def call(function, *arguments):
        with monkeypatch.context() as patch:
            patch.delattr("tftensor.Tensor.numpy")
            return function(*arguments)

    return call


@pytest.mark.parametrize("ufunc", OPERATIONS, ids=lambda ufunc: ufunc.__name__)
def test_ufuncs_keep_numpys_dtype(ufunc, rng, no_export):
    for dtypes in itertools.product(DTYPES if ufunc.nin == 1 else PAIRED, repeat=ufunc.nin):
        assert_agrees(ufunc, *(small(rng, (3, 3), dtype) for dtype in dtypes))
    if ufunc.nin == 2 and ufunc is not np.matmul:
        numbers = [True, 3, 300, 0.1, 1e300, 2j, np.float32(2), np.int16(2), [0.5, 1, 2]]
        for dtype, number in itertools.product(PAIRED, numbers):
            if ufunc is not np.power or not isinstance(number, int | float) or number < 300:
                array = small(rng, 3, dtype)
                assert_agrees(ufunc, array, number)
                assert_agrees(ufunc, number, array)
    dtype = "int32" if "ii->i" in ufunc.types or ufunc is np.invert else "float32"
    assert isinstance(no_export(ufunc, *[tft.ones(2, dtype=dtype)] * ufunc.nin), tft.Tensor)


def test_numpy_decides_about_a_number_that_does_not_fit():
    assert_same(np.multiply(tft.ones(1), 1e300), np.float32([np.inf]))
    assert_same(np.less(tft.arange(1), 2**70), [True])
    assert_agrees(np.add, np.ones(1, "int8"), enum.IntEnum("Size", "small").small)
    with pytest.raises(OverflowError):
        np.add(tft.arange(1), 2**70)


def test_an_array_or_a_scalar_on_the_left_gives_a_tensor():
    t = tft.tensor([1.0, 2.0])
    assert_same(np.arange(2) + t, [1.0, 3.0])
    assert_same(np.float32(2) * t, np.float32([2, 4]))
    assert_same(np.eye(2, dtype="float32") @ t, np.float32([1, 2]))
    assert_same(np.ones(2) < t, [False, True])


def test_out_and_other_options():
    t, array = tft.arange(3.0), np.ones(3)
    same = array
    array += t
    assert array is same
    assert array.tolist() == [1, 2, 3]
    assert np.add(array, t, out=t) is np.multiply(2, 3, out=t, where=array > 2) is t
    assert t.tolist() == [1, 3, 6]
    assert np.sum(np.ones((2, 3)), axis=0, out=t) is t
    assert np.add.reduce([[1, 1, 1], [1, 1, 1]], out=t) is t
    np.add.at(t, [0, 0], 1)
    with pytest.raises(ValueError, match="dimension"):
        np.matmul(tft.ones(1, 2), tft.ones(2, 1), out=t[None])
    with pytest.raises(ValueError, match="non-broadcastable output"):
        np.add(t[None], 1, out=t)
    assert t.tolist() == [4, 2, 2]
    whole = tft.arange(3)
    with pytest.raises(TypeError, match="Cannot cast"):
        np.add(whole, 0.5, out=whole)
    assert whole.tolist() == [0, 1, 2]
    assert_same(np.divide(whole, 2, dtype="float32"), np.float32([0, 0.5, 1]))
    assert np.add(whole, 1, dtype=np.longdouble).dtype == np.longdouble


def test_numpys_calls_fuse():
    x = tft.ones(100_000)
    before = tft.memory_stats()["live_bytes"]
    y = np.sqrt(np.float32(3) * x + np.abs(x))
    assert (np.shape(y), np.result_type(y, 1), np.max(y).item()) == ((100_000,), "float32", 2)
    assert tft.memory_stats()["live_bytes"] - before < 100


SKIPPING_NAN = [
    getattr(np, f"nan{name}")
    for name in "sum prod cumsum cumprod max min argmax argmin mean var std".split()
]

# Each takes a of shape (3, 4) and a float32 b of that shape.
CALLS = {
    np.sum: [lambda f, a, b: f(a), lambda f, a, b: f(a, (0, 1), "complex128", keepdims=True)],
    np.prod: [lambda f, a, b: f(a, axis=0, out=None)],
    np.mean: [lambda f, a, b: f(a, 1)],
    np.var: [lambda f, a, b: f(a, axis=0, ddof=1)],
    np.std: [lambda f, a, b: f(a, keepdims=True)],
    **{
        function: [lambda f, a, b: f(a), lambda f, a, b: f(a, 1, keepdims=True)]
        for function in (np.max, np.amax, np.min, np.amin, np.argmax, np.argmin, np.any, np.all)
    },
    np.dot: [lambda f, a, b: f(a, b.T), lambda f, a, b: f(a, a.T), lambda f, a, b: f(2.5, a)],
    np.outer: [lambda f, a, b: f(a, b)],
    np.where: [
        lambda f, a, b: f(b > 3, a, b),
        lambda f, a, b: f(a, 1, 0.5),
        lambda f, a, b: f(b > 3, 0.5, a),
    ],
    np.clip: [lambda f, a, b: f(a, 2, 3.5), lambda f, a, b: f(a, None, b)],
    **{
        function: [lambda f, a, b: f(a)]
        for function in (np.round, np.around, np.real, np.imag, np.ravel, np.copy, np.zeros_like)
    },
    np.reshape: [lambda f, a, b: f(a, (2, -1))],
    np.swapaxes: [lambda f, a, b: f(a, 0, -1)],
    np.transpose: [lambda f, a, b: f(a), lambda f, a, b: f(a, (0, 1))],
    np.matrix_transpose: [lambda f, a, b: f(a)],
    np.moveaxis: [lambda f, a, b: f(a[None], 0, -1)],
    np.squeeze: [lambda f, a, b: f(a[:1]), lambda f, a, b: f(a[:1, :1], axis=1)],
    np.expand_dims: [lambda f, a, b: f(a, (0, -1))],
    np.broadcast_to: [lambda f, a, b: f(a, (2, 3, 4))],
    np.flip: [lambda f, a, b: f(a), lambda f, a, b: f(a, 1)],
    np.diagonal: [lambda f, a, b: f(a, 1)],
    np.tile: [lambda f, a, b: f(a, 2), lambda f, a, b: f(a, (2, 1, 2))],
    np.repeat: [lambda f, a, b: f(a, 2), lambda f, a, b: f(a, [1, 0, 2], axis=0)],
    np.take: [lambda f, a, b: f(a, [[7, -1]]), lambda f, a, b: f(a, 2, 1)],
    np.take_along_axis: [lambda f, a, b: f(a, np.argmax(b, 1, keepdims=True), 1)],
    np.nonzero: [lambda f, a, b: f(a != 2)],
    np.count_nonzero: [lambda f, a, b: f(a, 0)],
    np.concatenate: [lambda f, a, b: f([a, b], 1), lambda f, a, b: f((a, [0.5]), axis=None)],
    **{
        function: [lambda f, a, b: f([a, b]), lambda f, a, b: f([a[0], np.arange(4)])]
        for function in (np.stack, np.hstack, np.vstack)
    },
    np.roll: [lambda f, a, b: f(a, 5), lambda f, a, b: f(a, (1, -1), (0, 1))],
    np.tril: [lambda f, a, b: f(a), lambda f, a, b: f(a[0], -1)],
    np.triu: [lambda f, a, b: f(a, k=1)],
    np.diff: [lambda f, a, b: f(a), lambda f, a, b: f(a, 2, 0)],
    np.tensordot: [lambda f, a, b: f(a, b), lambda f, a, b: f(a, a, axes=(0, 0))],
    **{
        function: [lambda f, a, b: f(a), lambda f, a, b: f(a, 0, "complex128")]
        for function in (np.cumsum, np.cumprod)
    },
    **{
        function: [lambda f, a, b: f(a, stable=True), lambda f, a, b: f(a, None, "stable")]
        for function in (np.sort, np.argsort)
    },
    np.searchsorted: [lambda f, a, b: f(np.sort(b[0]), a), lambda f, a, b: f([1, 2], a, "right")],
    np.isin: [lambda f, a, b: f(a, [1, 3]), lambda f, a, b: f(b, a, invert=True)],
    **{function: [lambda f, a, b: f(a, axis=0)] for function in SKIPPING_NAN},
    np.empty_like: [lambda f, a, b: f(a, shape=(0, 2))],
    np.ones_like: [lambda f, a, b: f(a, dtype=float, shape=2)],
    np.full_like: [
        lambda f, a, b: f(a, 2.5),
        lambda f, a, b: f(a, np.int8(3), shape=()),
        lambda f, a, b: f(a, b[0]),
    ],
}
DESCRIPTIONS = [np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj, np.result_type]


def test_every_function_has_its_row():
    assert set(FUNCTIONS) == {*CALLS, *DESCRIPTIONS, *GIVING_ARRAYS}


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_functions_keep_numpys_dtype(function, rng, no_export):
    for call, dtype in itertools.product(CALLS[function], [*DTYPES, "float16"]):
        a, b = small(rng, (3, 4), dtype), small(rng, (3, 4), "float32")
        assert_agrees(call, function, a, b)
        if dtype in ("int16", "float32"):
            no_export(call, function, *as_tensors([a, b]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("function", SKIPPING_NAN, ids=lambda function: function.__name__)
def test_skipping_nan(function):
    nan = np.nan
    array = np.array([[nan, nan, nan], [1, nan, 4], [-np.inf, 2, nan], [3, 5, nan]], "float32")
    for axis in (None, 0):
        assert_agrees(lambda a, axis=axis: function(a, axis), array)
    if function in (np.nanargmax, np.nanargmin):
        with pytest.raises(ValueError, match="All-NaN"):
            function(tft.tensor(array), 1)
    else:
        assert_agrees(lambda a: function(a, 1), array)
    if function in (np.nanvar, np.nanstd):
        assert_agrees(lambda a: function(a, 0, ddof=1, keepdims=True), array)


@pytest.mark.parametrize("function", DESCRIPTIONS)
def test_descriptions(function, no_export):
    array = np.ones((2, 3), "complex64")
    assert no_export(function, tft.tensor(array)) == function(array)


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.add.reduce(a),
        lambda a: np.multiply.reduce(a, axis=1, dtype="float64"),
        lambda a: np.maximum.reduce(a, None, keepdims=True),
        lambda a: np.minimum.reduce(a, initial=2),
        lambda a: np.logical_and.reduce(a),
        lambda a: np.logical_or.reduce(a, 1),
        lambda a: np.add.reduce(a[0, 0]),
        lambda a: np.argsort(a[0, 0, ...]),
        lambda a: np.sum(a, where=a > 2),
        lambda a: np.sum(a, dtype="int8"),
        lambda a: np.mean(a, dtype=int),
        lambda a: np.round(a, 1),
        lambda a: np.reshape(a, -1, order="F"),
        lambda a: np.where(a > 2),
        lambda a: np.asarray([1.5], like=a),
        lambda a: np.zeros((2, 1), "int8", like=a),
        lambda a: np.arange(3, like=a),
    ],
)
def test_a_function_of_ours_gives_a_tensor_whatever_the_options(call, rng):
    assert_agrees(call, small(rng, (3, 4), "float32"))


Pair = collections.namedtuple("Pair", "first second")


@pytest.mark.parametrize(
    "call",
    [
        np.cbrt,
        np.median,
        np.linalg.det,
        np.linalg.qr,
        np.maximum.accumulate,
        lambda a: np.divmod(a, 2),
        lambda a: np.pad(a, 1),
        lambda a: np.allclose(a, a),
        lambda a: np.einsum("ij,jk", a, a),
        lambda a: np.histogram(a[0], weights=a[1]),
        lambda a: np.block([[a, a], [a, a]]),
        lambda a: np.column_stack(collections.deque([a, a])),
        lambda a: np.column_stack(Pair(a, a)),
        lambda a: np.multiply.outer(a, np.ones((2, 2, 2))),
        lambda a: np.add(a, np.ones(3, object)),
        lambda a: np.add(a, np.ma.masked_less(np.arange(3), 1)),
        lambda a: np.zeros_like(a, dtype=str),
    ],
)
def test_what_we_lack_is_numpys(call, rng):
    array = sample(rng, (3, 3), "float64")
    actual, expected = call(tft.tensor(array)), call(array)
    assert type(actual) is type(expected)
    np.testing.assert_equal(actual, expected)


def test_another_library_gets_its_turn():
    class Other:
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return type(inputs[0])

        def __array_function__(self, function, types, args, kwargs):
            return type(args[0])

    assert np.add(tft.ones(2), Other()) is np.dot(tft.ones(2), Other()) is tft.Tensor


def test_a_gradient_is_recorded_or_the_call_is_refused():
    x = tft.tensor([1.0, 2.0]).requires_grad_()
    y = np.concatenate([np.arange(2) * np.square(x), np.where([True, False], x, 0)])
    np.sum(y).backward()
    assert x.grad.tolist() == [1, 4]
    for attempt in (
        np.asarray,
        np.from_dlpack,
        tft.from_dlpack,
        tft.Tensor.numpy,
        np.cbrt,
        np.median,
        lambda x: np.sum(x, initial=1),
        lambda x: np.add(x, 1, out=np.ones(2)),
        lambda x: np.array([x[0], x[1]]),
        lambda x: tft.full(2, x[0]),
    ):
        with pytest.raises(RuntimeError, match="detach"):
            attempt(x)


def test_errors():
    with pytest.raises(ValueError, match="broadcast"):
        np.ones(3) + tft.ones(2)
    with pytest.raises(tft.RankError):
        np.ones((1,) * 9) + tft.ones(1)
    with pytest.raises(ValueError, match="zero-size"):
        np.max(tft.ones(0))
    with pytest.raises(TypeError, match="not supported"):
        np.empty_like(tft.ones(1), dtype=[("a", "f4")])
    with pytest.raises(ValueError, match="copy"):
        np.asarray(tft.ones(1), "float64", copy=False)


def test_actions_wait_for_an_import(tmp_path):
    for name in ("early", "late", "changed"):
        (tmp_path / f"{name}.py").write_text(f"name = {name!r}")
    printed = run_python(
        """
        import importlib.machinery, importlib.util, early
        from tftensor._interop.after_import import after_import
        show = lambda module: print(module.name)
        after_import({"early": show, "late": show, "changed": lambda m: m.gone, "absent": show})
        after_import({"late": show})
        assert importlib.util.find_spec("absent") is None
        assert importlib.util.find_spec("late").loader.get_source("late") == "name = 'late'"
        print("waiting")
        import late, changed
        assert type(late.__loader__) is type(late.__spec__.loader) is type(early.__loader__)
        """,
        PYTHONPATH=str(tmp_path),
    )
    assert printed.split()[:4] == ["early", "waiting", "late", "late"]
    assert "could not register its tensors with changed" in printed


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.linalg.cholesky(a @ a.T, upper=True),
        lambda a: np.linalg.solve(a, np.ones(40)),
        lambda a: np.linalg.inv(a * 1j),
        lambda a: np.cov(a[:, :30], rowvar=False),
        lambda a: np.histogram(a, 7, weights=a)[0],
        lambda a: np.histogram(a, 7)[0],
        lambda a: np.histogram(a)[1],
    ],
)
def test_libtensor_computes_some_of_numpys_own_results(call, rng):
    array = rng.standard_normal((40, 40)) + 9 * np.eye(40)
    with tft.profile() as profile:
        actual, expected = call(tft.tensor(array)), call(array)
    assert type(actual) is np.ndarray
    assert "reduce" in {event.kernel for event in profile.events}
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-12, strict=True)


def test_numpy_has_the_last_word_on_its_own_results():
    with pytest.raises(np.linalg.LinAlgError, match=r"^Singular matrix$"):
        np.linalg.inv(tft.ones((40, 40), tft.float64))
    with pytest.raises(RuntimeError, match="gradient"):
        np.cov(tft.ones((40, 40), tft.float64, requires_grad=True))
    array = np.diag([1.0] * 39 + [np.inf])
    np.testing.assert_array_equal(np.linalg.inv(tft.tensor(array)), np.linalg.inv(array))
