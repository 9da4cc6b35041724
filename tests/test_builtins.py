"""The built-in methods of binding/builtins.c, against the general forms that they stand before."""

import gc
import pickle
import sys
import weakref

import numpy as np
import pytest

import tftensor as tft
from tftensor._ops import arithmetic, indexing, logic

OPERATORS = {
    "add": arithmetic.ADD, "sub": arithmetic.SUB, "truediv": arithmetic.DIV, "pow": arithmetic.POW,
    "mod": arithmetic.REMAINDER, "and": logic.BITWISE_AND, "rshift": logic.BITWISE_RIGHT_SHIFT,
}  # fmt: skip
VALUES = [
    2, -1, 300, 2**63, -(2**63) - 1, 2**70, True, 0.1, 1e300, 1j, np.float64(0.1), np.float32(3),
    np.int8(2), None, "1",
]  # fmt: skip


def outcome(function, *arguments):
    try:
        made = function(*arguments)
    except Exception as error:
        return type(error), str(error)
    return (type(made), repr(made), made.strides) if isinstance(made, tft.Tensor) else made


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64", "complex128"])
def test_operators(dtype):
    def fresh():
        return tft.tensor([1, 0, 3], dtype)

    for name, op in OPERATORS.items():
        for prefix, general in (("", op.operator), ("r", op.reflected), ("i", op.in_place)):
            method = getattr(tft.Tensor, f"__{prefix}{name}__")
            for value in (*VALUES, tft.tensor(2), tft.ones(2)):
                assert outcome(method, fresh(), value) == outcome(general, fresh(), value)


def test_keys():
    x = tft.arange(24.0).reshape(2, 3, 4)
    items = [
        0, -2, 2, 2**63, True, None, ..., np.uint8(1), np.uint64(2**63), np.timedelta64(1), 1.0,
        slice(None, None, -1), slice(-(2**70), 2**70), slice(0, 1, 0), slice(0.5), [1],
        slice(tft.tensor(1), None), tft.tensor(1), tft.tensor(True), tft.tensor(1.0),
        tft.tensor(2**64 - 1, "uint64"), tft.tensor([1, 1]), tft.tensor([5]),
    ]  # fmt: skip
    for key in (*items, *((item, ..., item) for item in items), (), (None,) * 17):
        assert outcome(tft.Tensor.__getitem__, x, key) == outcome(indexing.get_item, x, key)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "float64"])
def test_writes(dtype):
    for value in (*VALUES, tft.tensor(2.5), tft.ones(2), tft.ones(3)):
        ours, general = tft.zeros((2, 2), dtype=dtype), tft.zeros((2, 2), dtype=dtype)
        assert outcome(ours.__setitem__, 1, value) == outcome(indexing.set_item, general, 1, value)
        assert ours.tolist() == general.tolist()


def test_a_view_that_cannot_be_written_refuses_even_itself():
    x = tft.ones(1).expand(3)
    with pytest.raises(ValueError, match="overlaps itself"):
        x[:] = x[:]


def test_a_key_may_change_its_tensor():
    class Reshaping:
        def __index__(self):
            x.reshape_(3, 2)
            return 2

    x = tft.arange(6)
    assert x[Reshaping() :].tolist() == [[4, 5]]


@pytest.mark.parametrize("name", ["__add__", "__iadd__", "__getitem__", "__setitem__", "__bool__"])
def test_misuse_raises(name):
    method = getattr(tft.Tensor, name)
    assert pickle.loads(pickle.dumps(method)) is method
    with pytest.raises(TypeError):
        method(tft.ones(1), 0, 0, 0, 0)
    with pytest.raises(TypeError):
        method(1, 2)
    with pytest.raises(AttributeError):
        method(object.__new__(tft.Tensor), *[0] * {"__setitem__": 2, "__bool__": 0}.get(name, 1))


def test_no_reference_is_lost_or_left():
    x, large, key = tft.ones(4), tft.ones(5000), slice(1, 3)
    x[0]  # which gives it its aliases
    held = x, large, key, x._handle, large._handle, x._aliases, large._aliases, tft.Tensor
    gc.collect()
    before = [*map(sys.getrefcount, held)]
    for _ in range(10):
        x[key] += x[key] * 2.0
        gone = weakref.ref((large + large).sum() + large @ large)
    assert gone() is None
    assert [*map(sys.getrefcount, held)] == before
