"""Dtypes, shapes, factories and the typed classes."""

import copy
import ctypes
import dataclasses
import math
import pickle

import numpy as np
import pytest
from support import DTYPES, REALS, assert_same

import tftensor as tft
from tftensor import dtypes, tftensor_core

CODES = {
    "float32": (0, "f"), "complex64": (1, "F"), "float64": (2, "d"), "complex128": (3, "D"),
    "bool": (4, "b"), "int32": (5, "i"), "uint32": (6, "I"), "uint8": (7, "B"), "int64": (8, "l"),
    "uint64": (9, "L"), "int16": (10, "h"), "uint16": (11, "H"), "int8": (13, "b"),
}  # fmt: skip


ENDLESS = [[]]
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize("name", DTYPES)
def test_dtypes(name):
    dtype, twin = getattr(dtypes, name), np.dtype(name)
    assert dtype in dtypes.supported_dtypes
    assert (dtype.c_api_value, dtype.typecode) == CODES[name]
    assert dtype.char == ("E" if name == "bfloat16" else np.dtype(name).char)
    assert (dtype.name, dtype.kind, dtype.itemsize, dtype.type) == (
        name,
        twin.kind,
        twin.itemsize,
        twin.type,
    )
    assert ctypes.sizeof(dtype.c_type) == twin.itemsize
    assert np.dtype(dtype) == twin == dtype == twin
    assert hash(dtype) == hash(twin)
    assert [other for other in dtypes.supported_dtypes if other == dtype] == [dtype]
    assert pickle.loads(pickle.dumps(dtype)) is dtype
    for spelling in (dtype, twin, twin.type, name):
        assert tft.zeros(1, dtype=spelling).dtype is dtype
    with pytest.raises(dataclasses.FrozenInstanceError):
        dtype.typecode = "x"


def test_cshape():
    shape, scalar = tft.CShape(2, 3), tft.CShape()
    assert shape == (2, 3) == copy.deepcopy(shape)
    assert (shape.x1, shape.x2, shape.x3, shape.x4) == tuple(shape.c_array) == (2, 3, 1, 1)
    assert (shape.original_shape, scalar.original_shape) == (2, 0)
    assert isinstance(shape.c_array, dtypes.c_dim_t * 4)
    assert repr(shape) == "CShape(2, 3, 1, 1)"


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1.5, "float32"), ([1, 2], "int64"), ([[1j, 2]], "complex64"), ([True], "bool"),
        ([True, 2], "int64"), ([1, 2.5], "float32"), ([], "float32"), ([[], []], "float32"),
        (range(3), "int64"), ([2**70, 0.5], "float32"), (np.float64(2), "float64"),
        ([np.float64(2)], "float64"), ([np.ones(2, "int8")] * 2, "int8"),
        (np.ones((2, 3), "uint16").T, "uint16"),
    ],
)  # fmt: skip
def test_default_dtypes(data, dtype):
    tensor = tft.tensor(data)
    assert tensor.is_contiguous()
    assert_same(tensor, np.array(data, dtype))


def test_values_survive_the_way_in():
    assert tft.tensor([0.1], "float64").item() == 0.1
    assert tft.tensor([2**64 - 1, 0], "uint64").tolist() == [2**64 - 1, 0]
    assert tft.tensor([2**62 + 1, 1.5], "int64").tolist() == [2**62 + 1, 1]
    assert tft.full([1], 2**63 - 1).item() == 2**63 - 1
    assert tft.tensor([tft.tensor(1), tft.tensor(2)]).tolist() == [1, 2]
    assert tft.tensor([tft.ones(2), tft.zeros(2)]).tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize("dtype", REALS)
def test_typed_classes(dtype):
    name = f"Tensor_{dtype[0]}{8 * np.dtype(dtype).itemsize}"
    cls = getattr(tft, name)
    assert cls is getattr(tftensor_core, name)
    assert issubclass(cls, tft.TensorType)
    assert_same(cls([1, 2, 3, 4, 5, 6], [2, 3]), np.arange(1, 7, dtype=dtype).reshape(2, 3))
    assert_same(cls.zeros([2, 1]), np.zeros((2, 1), dtype))
    assert_same(cls.ones([]), np.ones((), dtype))
    assert_same(cls.full([2], 7), np.full(2, 7, dtype))
    assert_same(cls.arange(9, 0, -4), np.array([9, 5, 1], dtype))
    assert cls.randn([3, 2], seed=1).dtype == dtype
    assert isinstance(tft.ones(2, dtype=dtype) * 2, cls)
    assert not isinstance(tft.ones(2, dtype=bool), cls)
    assert not isinstance(np.ones(2, dtype), cls)


def test_shape_equals_lists_and_tuples():
    t = tft.zeros(2, 3)
    assert t.shape == [2, 3]
    assert t.shape == (2, 3)
    assert t.shape != [3, 2]
    assert (t.shape != [2, 3]) is False
    assert {t.shape} == {(2, 3)}
    assert (t.ndim, t.size, t.numel(), t.device, t.requires_grad) == (2, 6, 6, "cpu", False)


def test_new_family():
    t = tft.ones(2, dtype="int16")
    assert_same(t.new_zeros(2, 3), np.zeros((2, 3), "int16"))
    assert_same(t.new_ones([2], dtype=tft.float64, device="cpu"), np.ones(2))
    assert_same(t.new_full((1, 2), 3.9), np.full((1, 2), 3, "int16"))
    assert (t.new_empty((4, 0)).shape, t.new_empty(4).dtype) == ((4, 0), tft.int16)
    assert t.new_empty_strided((2, 3), (1, 5)).fill_(1).strides == (1, 5)
    t.new_tensor(t).add_(1)
    assert t.tolist() == [1, 1]


def test_zeros_from_a_used_buffer():
    for _ in range(2):
        assert not tft.zeros(100_000).any()
        tft.ones(100_000)


@pytest.mark.parametrize(
    "bounds",
    [
        (5,),
        (2, 2),
        (3, 0),
        (10, -10, -3),
        (2**62, 2**62 + 3),
        (-(2**63), 2**63 - 1, 2**62),
        (0, 70_001, 7),
    ],
)
def test_integer_arange_is_exact(bounds):
    assert tft.arange(*bounds).tolist() == list(range(*bounds))


def test_other_aranges():
    assert_same(tft.arange(0, 1, 0.1, dtype="float64"), np.arange(0, 1, 0.1))
    assert_same(tft.arange(2.0), np.arange(2, dtype="float32"))
    assert tft.Tensor_u64.arange(2**64 - 2, 2**64 - 5, -1).tolist() == [
        2**64 - k for k in (2, 3, 4)
    ]
    assert tft.Tensor_u8.arange(0, 256).size == 256


def test_repr():
    t = tft.arange(4).reshape(2, 2)
    assert t.reprstr(3) == "[[0, 1],\n    [2, 3]]"
    assert repr(t) == "Tensor([[0, 1],\n        [2, 3]], shape=(2, 2), dtype=int64)"
    assert repr(tft.tensor(1.5)) == "Tensor(1.5, shape=(), dtype=float32)"
    assert len(repr(tft.zeros(1).expand(10**5, 10**5))) < 400


def test_python_conversions():
    two = tft.tensor(2)
    assert (bool(two), int(two), float(two), complex(two), [5, 6, 7][two], f"{two:.1f}") == (
        True,
        2,
        2.0,
        2,
        7,
        "2.0",
    )
    assert [
        type(tft.ones(1, dtype=d).item()) for d in ("bool", "uint8", "float32", "complex64")
    ] == [bool, int, float, complex]
    assert (2 in tft.full((2, 2), 2), 3 in two) == (True, False)
    assert two.to("cpu") is two.to(tft.int64) is two
    assert (
        two.to("cpu", "float64").dtype == two.to(tft.ones(1, dtype="float64")).dtype == tft.float64
    )


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: tft.tensor([[1, 2], [3]]), tft.ShapeError, "ragged"),
        (lambda: tft.tensor([1, [2]]), tft.ShapeError, "ragged"),
        (lambda: tft.tensor(ENDLESS), tft.RankError, "nested"),
        (lambda: tft.tensor([[[[[[[[[1]]]]]]]]]), tft.RankError, "nested"),
        (lambda: tft.tensor(np.zeros((1,) * 9)), tft.RankError, "rank 9"),
        (lambda: tft.tensor(["1.5"], "float32"), TypeError, "not str"),
        (lambda: tft.tensor([None]), TypeError, "not NoneType"),
        (lambda: tft.tensor({1: 2}), TypeError, "not dict"),
        (lambda: tft.tensor(np.array(["a"])), TypeError, "not supported"),
        (lambda: tft.tensor(np.ma.masked_array([1], [True])), TypeError, "mask"),
        (lambda: tft.tensor([2**63]), OverflowError, "int64"),
        (lambda: tft.tensor([-1, 2**63]), OverflowError, "int64"),
        (lambda: tft.tensor([1j], "float32"), TypeError, "complex"),
        (lambda: tft.zeros([2**40, 2**40]), tft.ShapeError, "too large"),
        (lambda: tft.zeros([2**64 + 3]), OverflowError, "64 bits"),
        (lambda: tft.zeros([2, -1]), tft.ShapeError, "zeros: .*negative"),
        (lambda: tft.zeros([1] * 9), tft.RankError, "rank 9"),
        (lambda: tft.zeros([2.0]), TypeError, "float"),
        (lambda: tft.zeros(2**50), MemoryError, "zeros: cannot allocate"),
        (lambda: tft.zeros(1, dtype="float99"), TypeError, "not a dtype"),
        (lambda: tft.full([1], "1"), TypeError, "number"),
        (lambda: tft.full([1], math.nan, dtype="int8"), OverflowError, "nan"),
        (lambda: tft.arange(0, 5, 0), ValueError, "zero"),
        (lambda: tft.arange(math.inf), ValueError, "finite"),
        (lambda: tft.arange(2**62), tft.ShapeError, "more than"),
        (lambda: tft.Tensor_u8.arange(0, 257), OverflowError, "256"),
        (lambda: tft.Tensor_f32([1, 2, 3], [2, 2]), tft.ShapeError, "3 elements"),
        (lambda: tft.Tensor_f32([1, 2], [-1]), tft.ShapeError, "negative"),
        (lambda: tft.Tensor_f32([[1, 2]], [1, 2]), tft.ShapeError, "flat"),
        (lambda: tft.randn([1], seed=-1), ValueError, "seed"),
        (lambda: tft.randn([1], seed=2**64), OverflowError, "seed"),
        (lambda: tft.rand([1], dtype="int8"), TypeError, "int8"),
        (lambda: tft.tensor([1], requires_grad=True), RuntimeError, "int64"),
        (lambda: tft.tensor([1], device="tpu"), RuntimeError, "'tpu' is not a device"),
        (lambda: tft.ones(1).new_empty_strided([2], [-1]), ValueError, "negative"),
        (lambda: tft.ones(1).new_empty_strided([2], [1, 1]), tft.ShapeError, "strides"),
        (lambda: tft.ones(2) + tft.ones(3), tft.ShapeError, r"add: shapes \(2,\) and \(3,\)"),
        (lambda: tft.ones(2).sum(1), tft.AxisError, "sum: axis 1 is out of range"),
        (lambda: tft.ones(2).sum(2**32), tft.AxisError, "out of range"),
        (lambda: tft.ones(2, 2).sum((0, -2)), tft.AxisError, "twice"),
        (lambda: tft.ones(2)[2], IndexError, "2 is out of range"),
        (lambda: tft.ones(2)[2**32 + 1], IndexError, "out of range"),
        (lambda: tft.ones(2)[2**64], IndexError, "out of range"),
        (lambda: tft.ones(2)[0, 0], IndexError, "too many"),
        (lambda: tft.ones(2)[..., ...], IndexError, "ellipsis"),
        (lambda: tft.ones(2)[1.0], IndexError, "float"),
        (lambda: tft.ones(2)[[True]], IndexError, "mask"),
        (lambda: tft.ones(2)[::0], ValueError, "zero"),
        (lambda: tft.ones(2)[0.5:], TypeError, "float"),
        (lambda: tft.ones([1] * 8)[None], tft.RankError, "rank 9"),
        (lambda: tft.ones([1] * 8).unsqueeze(0), tft.RankError, "rank 9"),
        (lambda: tft.ones(4).reshape(-1, -1), tft.ShapeError, "one -1"),
        (lambda: tft.ones(0).reshape(0, -1), tft.ShapeError, "cannot become"),
        (lambda: tft.ones(2, 2).permute(0), tft.ShapeError, "1 axes"),
        (lambda: tft.ones(2).expand(3), tft.ShapeError, "broadcast"),
        (lambda: tft.ones(2).item(), tft.ShapeError, "one element"),
        (lambda: bool(tft.ones(2)), ValueError, "ambiguous"),
        (lambda: len(tft.ones(())), TypeError, "rank 0"),
        (lambda: tft.ones(2, 3).layer_norm(2), tft.ShapeError, "does not end in"),
        (lambda: tft.Tensor.from_handle(ctypes.c_void_p()), ValueError, "null"),
        (lambda: tft.set_num_threads(0), ValueError, "from 1"),
        (lambda: tft.set_num_threads(2**32 + 1), OverflowError, "threads"),
    ],
)
def test_bad_input(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
