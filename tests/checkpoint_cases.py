"""PyTorch's files, put together by hand, for the tests and as seeds of the fuzzer."""

import io
import pickle
import struct
import zipfile

ELEMENTS = struct.pack("<6f", *range(6))
NO_HOOKS = b"ccollections\nOrderedDict\n)R"


def opcodes(value):
    return pickle.dumps(value, 2)[2:-1]


def pickled_tensor(
    start=0, shape=(2, 3), strides=(3, 1), count=6, kind="Float", key="0", place="cpu", view=b"",
    requires_grad=False,
):  # fmt: skip
    storage = b"(" + opcodes("storage") + f"ctorch\n{kind}Storage\n".encode()
    storage += opcodes(key) + opcodes(place) + opcodes(count) + view + b"tQ"
    window = b"".join(map(opcodes, (start, shape, strides, requires_grad)))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + window + NO_HOOKS + b"tR"


def zipped(members, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def archive_of(body, compression=zipfile.ZIP_STORED, **more):
    members = {"data.pkl": b"\x80\x02" + body + b".", "data/0": ELEMENTS, "version": b"3\n", **more}
    return zipped({f"a/{name}": data for name, data in members.items()}, compression)


def stream_of(body, keys=("0",), count=6):
    """The format before PyTorch 1.6."""
    header = 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}
    parts = *map(opcodes, header), body, opcodes(list(keys))
    return b"".join(b"\x80\x02" + p + b"." for p in parts) + struct.pack("<q", count) + ELEMENTS
