"""PPX in both directions against the flatbuffers package, and what it refuses."""

import struct

import flatbuffers
import numpy as np
import pytest
from flatbuffers import number_types
from flatbuffers.table import Table
from support import LAYOUTS, REALS, SHAPES, assert_same, laid_out, run_python, sample

import tftensor as tft
from tftensor import ppx

# The type in a Message, and the slot of the tensor in that body.
BODIES = {"RunResult": (4, 0), "SampleResult": (6, 0), "Observe": (7, 4), "Tag": (9, 2)}


def add_table(builder, data, shape, shape_first=False):
    """With the flatbuffers package alone. A field of None is left out."""
    fields = [(0, data, "float64"), (1, shape, "int32")][:: -1 if shape_first else 1]
    vectors = [
        (slot, builder.CreateNumpyVector(np.array(values, dtype).ravel()))
        for slot, values, dtype in fields
        if values is not None
    ]
    builder.StartObject(2)
    for slot, vector in vectors:
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
    return builder.EndObject()


def built(data, shape, shape_first=False, prefixed=False, identifier=None):
    builder = flatbuffers.Builder(0)
    table = add_table(builder, data, shape, shape_first)
    (builder.FinishSizePrefixed if prefixed else builder.Finish)(table, identifier)
    return bytes(builder.Output())


def root_of(buffer):
    return Table(buffer, struct.unpack_from("<I", buffer)[0])


def child_of(table, slot):
    return Table(table.Bytes, table.Indirect(table.Pos + table.Offset(4 + 2 * slot)))


def array_in(table):
    data = table.GetVectorAsNumpy(number_types.Float64Flags, table.Offset(4))
    shape = table.GetVectorAsNumpy(number_types.Int32Flags, table.Offset(6))
    assert data.size == 0 or table.Vector(table.Offset(4)) % 8 == 0
    return data.reshape(shape)


def finish_message(builder, body, tensor):
    kind, slot = BODIES[body]
    builder.StartObject(slot + 1)
    builder.PrependUOffsetTRelativeSlot(slot, tensor, 0)
    inner = builder.EndObject()
    builder.StartObject(2)
    builder.PrependUint8Slot(0, kind, 0)
    builder.PrependUOffsetTRelativeSlot(1, inner, 0)
    builder.Finish(builder.EndObject(), b"PPXF")
    return builder.Output()


@pytest.mark.parametrize("dtype", ["bool", "float16", *REALS])
def test_flatbuffers_reads_what_is_encoded(dtype, rng):
    for shape in [*SHAPES, (1,), (1, 1, 1)]:
        for layout in LAYOUTS:
            tensor, array = laid_out(sample(rng, shape, dtype, specials=True), layout)
            buffer = ppx.encode(tensor)
            assert flatbuffers.util.BufferHasIdentifier(buffer, 0, b"PPXF")
            np.testing.assert_array_equal(
                array_in(root_of(buffer)), array.astype(float), strict=True
            )


@pytest.mark.parametrize("shape_first", [False, True])
@pytest.mark.parametrize("prefixed", [False, True])
@pytest.mark.parametrize("identifier", [None, b"PPXF"])
def test_what_flatbuffers_builds_is_decoded(shape_first, prefixed, identifier, rng):
    for shape in SHAPES:
        array = sample(rng, shape, "float64", specials=True)
        buffer = built(array, shape, shape_first, prefixed, identifier)
        for form in (buffer, bytearray(buffer), memoryview(b"x" + buffer)[1:]):
            decoded = ppx.decode(form, 4 * prefixed)
            assert (decoded.shape, decoded.numpy().tobytes()) == (shape, array.tobytes())


@pytest.mark.parametrize(
    ("data", "shape", "expected"),
    [
        ([3.5], [], 3.5),
        ([3.5], None, 3.5),
        ([3.5], [1], [3.5]),
        ([1, 2], [], [1, 2]),
        ([1, 2], None, [1, 2]),
        ([], [], []),
        (None, None, []),
        (None, [2, 0], [[], []]),
    ],
)
def test_empty_and_absent_fields(data, shape, expected):
    assert_same(ppx.decode(built(data, shape)), np.array(expected, float))


@pytest.mark.parametrize("count", [3, 50_000])
def test_decoding_casts_and_copies(count):
    values = np.resize([-1.9, 300.0, 0.1], count)
    buffer = bytearray(built(values, None))
    narrow, whole, wide = (
        ppx.decode(buffer, dtype=name) for name in ("float32", "int8", "float64")
    )
    buffer[:] = b""
    assert_same(narrow, values.astype("float32"))
    assert_same(whole, np.resize(np.array([-1, 127, 0], "int8"), count))
    assert_same(wide, values)


@pytest.mark.parametrize("body", BODIES)
def test_inside_a_message(body, rng):
    for shape in SHAPES:
        array = sample(rng, shape, "float64")
        for add in (ppx.write, lambda builder, x: add_table(builder, x, x.shape)):
            builder = flatbuffers.Builder(0)
            add(builder, np.ones(2))  # whose vtable the next one may share
            buffer = finish_message(builder, body, add(builder, array))
            table = child_of(child_of(root_of(buffer), 1), BODIES[body][1])
            np.testing.assert_array_equal(array_in(table), array, strict=True)
            assert_same(ppx.read(buffer, table.Pos), array)


def test_the_generated_builder_functions():
    builder = flatbuffers.Builder(0)
    ppx.TensorStartDataVector(builder, 3)
    for value in (3.0, 2.0, 1.0):
        builder.PrependFloat64(value)
    data = builder.EndVector()
    ppx.TensorStartShapeVector(builder, 2)
    for dim in (1, 3):
        builder.PrependInt32(dim)
    shape = builder.EndVector()
    ppx.TensorStart(builder)
    ppx.TensorAddData(builder, data)
    ppx.TensorAddShape(builder, shape)
    builder.Finish(ppx.TensorEnd(builder))
    assert builder.Output() == built([1, 2, 3], [3, 1])


def test_the_generated_class():
    buffer = bytearray(built([1.5, 2.5], [1, 1, 1, 1, 2], prefixed=True))
    table = ppx.Tensor.GetRootAsTensor(buffer, 4)
    assert (table.Data(1), table.DataLength(), table.DataIsNone()) == (2.5, 2, False)
    assert (table.Shape(4), table.ShapeLength(), table.ShapeIsNone()) == (2, 5, False)
    assert table.ShapeAsNumpy().dtype == "int32"
    assert table.ShapeAsNumpy().tolist() == [1, 1, 1, 1, 2]
    table.DataAsNumpy()[0] = 7
    again = ppx.Tensor()
    again.Init(table._tab.Bytes, table._tab.Pos)
    assert again.DataAsNumpy().tolist() == [7, 2.5]
    for index in (-1, 2):
        with pytest.raises(IndexError, match="out of range"):
            table.Data(index)

    bare = ppx.Tensor.GetRootAs(built(None, None))
    values = [bare.Data(0), bare.DataAsNumpy(), bare.Shape(0), bare.ShapeAsNumpy()]
    assert [(type(value), value) for value in values] == [(int, 0)] * 4
    assert (bare.DataLength(), bare.ShapeLength()) == (0, 0)
    assert (bare.DataIsNone(), bare.ShapeIsNone()) == (True, True)
    with pytest.raises(tft.FormatError, match="outside"):
        ppx.Tensor.GetRootAs(built([1], [1])[:-1])


# The root offset, the identifier, the vtable, the table, the shape, padding, and the data.
STORED = bytes.fromhex(
    "10000000 50505846 0800 0c00 0400 0800 08000000 18000000 04000000"
    "02000000 01000000 02000000 00000000 02000000 000000000000f83f 00000000000000c0"
)


def test_stored_bytes():
    assert ppx.decode(STORED).tolist() == [[1.5, -2]]
    assert ppx.encode(tft.tensor([[1.5, -2]])) == STORED


def changed(position, layout, value):
    buffer = bytearray(STORED)
    struct.pack_into(f"<{layout}", buffer, position, value)
    return buffer


@pytest.mark.parametrize(
    ("buffer", "message"),
    [
        (built([1] * 5, [2, 3]), r"shape \(2, 3\) does not hold the data's 5"),
        (built(None, [2]), "does not hold the data's 0"),
        (built([1] * 6, [-2, -3]), "negative dim"),
        (built([], [0, *[2**31 - 1] * 3]), "too large"),
        (built([1], [1] * 9), "rank 9"),
        (bytes(16), "points into itself"),
        (changed(0, "I", 2**32 - 4), "root table takes"),
        (changed(8, "H", 2), "size of a vtable"),
        (changed(8, "H", 7), "size of a vtable"),
        (changed(8, "H", 1000), "vtable takes"),
        (changed(10, "H", 1000), "the table takes"),
        (changed(12, "H", 2), "outside its table"),
        (changed(14, "H", 10), "outside its table"),
        (changed(16, "i", 17), "vtable takes"),
        (changed(16, "i", -(2**31)), "vtable takes"),
        (changed(20, "I", 2**32 - 4), "vector takes"),
        (changed(28, "I", 2**30), "vector takes"),
        (changed(44, "I", 2**29), "vector takes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_buffers(buffer, message):
    with pytest.raises(tft.FormatError, match=message):
        ppx.decode(buffer)


def test_every_truncation_is_refused():
    for whole in (STORED, built([1, 2], [2])):
        for length in range(len(whole)):
            with pytest.raises(tft.FormatError):
                ppx.decode(whole[:length])


@pytest.mark.parametrize("function", [ppx.decode, ppx.read, ppx.Tensor.GetRootAs])
@pytest.mark.parametrize(
    ("position", "error"),
    [(-1, ValueError), (61, tft.FormatError), (2**64 - 1, tft.FormatError), (2**64, OverflowError)],
)
def test_bad_positions(function, position, error):
    with pytest.raises(error):
        function(STORED, position)


@pytest.mark.parametrize(
    ("dtype", "shape", "error", "message"),
    [
        ("complex64", (2,), TypeError, "not complex64"),
        ("uint8", (0, 2**31), tft.ShapeError, "past int32"),
        ("uint8", (2**28 - 5,), tft.ShapeError, "under 2 GiB"),
        ("uint8", (2**27, 2**27), tft.ShapeError, "under 2 GiB"),
    ],
)
def test_what_cannot_be_encoded(dtype, shape, error, message):
    builder = flatbuffers.Builder(0)
    for encode in (ppx.encode, lambda t: ppx.write(builder, t)):
        with pytest.raises(error, match=message):
            encode(tft.zeros((), dtype=dtype).expand(shape))
    assert builder.Offset() == 0


def test_large_integers_round():
    assert ppx.decode(ppx.encode(tft.tensor([2**53, 2**53 + 1]))).tolist() == [2**53, 2**53]


def test_python_floats_keep_their_digits(tmp_path):
    values = [0.1, 1e300]
    tft.save(tmp_path / "a.ppx", values)
    assert (
        ppx.decode(ppx.encode(values)).tolist() == tft.load(tmp_path / "a.ppx").tolist() == values
    )


def test_flatbuffers_is_not_imported():
    run_python("""
        import sys
        tft.ppx.Tensor.GetRootAs(tft.ppx.encode(tft.ones(2)))
        assert "flatbuffers" not in sys.modules
    """)
