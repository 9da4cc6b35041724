"""libtensor's side of the CUDA driver API, with the real NVRTC and stand-ins for the rest."""

from pathlib import Path

import pytest
from support import run, run_python


@pytest.fixture(scope="module")
def with_stand_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    for name, library in (("cuda", "libcuda.so.1"), ("cublas", "libcublas.so.13")):
        source = Path(__file__).with_name(f"stand_in_{name}.c")
        run("cc", "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", folder / library)
    for name in ("libnvrtc.so.11.2", "libcublas.so.11"):
        (folder / name).write_text("not a library")

    def lines(code, version="13000"):
        variables = {
            "LD_LIBRARY_PATH": str(folder),
            "DRIVER_VERSION": version,
            "PYTHONUNBUFFERED": "1",
        }
        return run_python(code, **variables).splitlines()

    return lines


def test_copies_compilations_and_launches(with_stand_in):
    assert with_stand_in("""
        t = tft.arange(5000).to("cuda:1")
        print(t.device, t[7:9].tolist(), t.to("cuda")[-1].item(), tft.device_info("cuda")["model"])
        (t * 2 + 1).eval()
        print(tft.device_info("cuda:1")["compilations"], tft.devices()[1:3])
    """) == ["cuda:1 [7, 8] 4999 stand-in", "launch 5", "1 [device('cuda:0'), device('cuda:1')]"]


def test_products_are_described_to_blas_without_copies(with_stand_in):
    """A copy would show as a launch."""
    assert with_stand_in("""
        a, b = (tft.randn((2, 3, 6, 6), seed, dtype="int8").float() for seed in (1, 2))
        print(all(
            tft.equal(product(a.to("cuda"), b.to("cuda")).cpu(), product(a, b)).all()
            for product in [
                lambda a, b: a @ b,
                lambda a, b: a[..., :4, :5] @ b[..., :5, 1:4],
                lambda a, b: a[1, :, :5, :4].mT @ b[0, 2, :2, :5].T,
                lambda a, b: a[0, 0, :2] @ b[1].mT,
                lambda a, b: a @ b[1, 1, :, :5],
                lambda a, b: a[0, 0, :4] @ b[0, 0, :, 3],
                lambda a, b: a[0, 0, :, 3] @ b[0, 0, :, :4],
                lambda a, b: a[0, 0, :4, :1] @ b[0, 0, :1, :5],
                lambda a, b: a[0, 0, :4].dot(b[1]),
            ]
        ))
    """) == ["True"]


def test_dlpack_and_its_streams(with_stand_in):
    assert with_stand_in("""
        t = tft.arange(3).to("cuda:1")
        for stream in (None, -1, 1):
            shared = tft.from_dlpack(t.__dlpack__(stream=stream))
        print(t.__dlpack_device__(), shared.device, shared.tolist())
        (t + 1).__dlpack__(stream=77)

        class Producer:
            __dlpack_device__ = t.__dlpack_device__
            def __dlpack__(self, stream=None):
                print("asked for", stream)
                return t.__dlpack__()

        print(tft.from_dlpack(Producer()).device, np.from_dlpack(t, device="cpu"))
        for options in ({"stream": 0}, {"dl_device": (2, 0)}, {"dl_device": (1, 0), "copy": False}):
            try:
                t.__dlpack__(**options)
            except (ValueError, BufferError) as error:
                print(type(error).__name__)
    """) == [
        "(2, 1) cuda:1 [0, 1, 2]", "launch 1", "hold 77", "asked for 1", "cuda:1 [0 1 2]",
        "ValueError", "ForeignDeviceError", "CopyNeededError",
    ]  # fmt: skip


def test_pinned_memory(with_stand_in):
    lines = with_stand_in("print(tft.ones(3, pin_memory=True).tolist())")
    assert lines == ["pinned 12", "unpinned 1", "[1.0, 1.0, 1.0]"]


def test_any_allocation_may_fail_and_nothing_leaks(with_stand_in):
    lines = with_stand_in("""
        import ctypes, itertools
        left = ctypes.c_int.in_dll(ctypes.CDLL("libcuda.so.1"), "allocations_left")
        x, rows = tft.ones((200, 200)).to("cuda"), tft.tensor([0, 1, 0], device="cuda")
        line = x.flatten()
        for work in [
            line.argmax, lambda: line.cumsum(0), lambda: x[::2, ::2] @ x[::2, ::2],
            lambda: x[rows], lambda: x.clone().__setitem__(rows, x[:3]), lambda: x[x > 0],
            lambda: (x + x).softmax(1), lambda: x.T[::2].argsort(),
        ]:
            for allowed in itertools.count():
                tft.empty_cache()
                before = tft.device_info("cuda")["live_bytes"], tft.memory_stats()["live_arrays"]
                left.value, failed = allowed, False
                try:
                    work()
                except MemoryError as error:
                    failed = "is out of memory" in str(error)
                    assert failed, error
                after = tft.device_info("cuda")["live_bytes"], tft.memory_stats()["live_arrays"]
                assert after == before
                if not failed:
                    break
            print("failures", allowed)
    """)
    counts = [int(line.split()[1]) for line in lines if line.startswith("failures")]
    assert len(counts) == 8
    assert min(counts) > 0


def test_errors_name_their_cause(with_stand_in):
    code = """
        t = tft.ones((2, 2)).to("cuda")
        too_large = lambda: t.new_empty(1 << 20)
        mixed = lambda: t + t.to("cuda:1"), lambda: tft.tensor([t, t.to("cuda:1")])
        for fail in (t.exp().eval, lambda: t @ t, too_large, *mixed):
            try:
                fail()
            except (RuntimeError, MemoryError) as error:
                print(type(error).__name__, error)
    """
    compiler, blas, memory, *mixed = with_stand_in(code, version="11080")
    assert "NVRTC, the CUDA compiler, is missing: looked for libnvrtc.so.11.2 (" in compiler
    assert "cuBLAS is missing: looked for libcublas.so.11 (" in blas
    assert memory.startswith("MemoryError empty: cuda:0 is out of memory")
    assert ["different devices, cuda:0 and cuda:1" in line for line in mixed] == [True] * 2
