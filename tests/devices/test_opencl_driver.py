"""OpenCL devices unlike the one present, through a stand-in that wraps the loader."""

from pathlib import Path

import pytest
from stand_ins import build
from support import run, run_python

import tftensor as tft

pytestmark = pytest.mark.opencl


@pytest.fixture(scope="module")
def with_stand_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opencl")
    real = Path(run("cc", "-print-file-name=libOpenCL.so.1").strip()).read_bytes()
    (folder / "libreal.so").write_bytes(real.replace(b"libOpenCL.so.1", b"libreal.so\0\0\0\0"))
    linking = f"-L{folder}", "-Wl,--no-as-needed", "-lreal"
    build("stand_in_opencl.c", folder / "libOpenCL.so.1", *linking)
    return lambda code: run_python(code, LD_LIBRARY_PATH=str(folder)).splitlines()


def test_a_device_of_several_types_counts_once(with_stand_in):
    count = str(tft.devices()).count("opencl")
    assert with_stand_in('print(str(tft.devices()).count("opencl"))') == [str(count)]


def test_a_device_without_float64(with_stand_in):
    assert with_stand_in("""
        t = tft.arange(0.5, 4, device="opencl")
        print(t.var().item(), t.long().mean().item(), tft.device_info("opencl")["has_float64"])
        print(tft.tensor(np.ones(1), dtype="float32", device="opencl").item())
        print(t.long().to("cpu", "float64")[-1].item())
        print("float64" in tft.__array_namespace_info__().dtypes(device="opencl"))
        for make in (t.double, lambda: tft.tensor(np.ones(2, complex), device="opencl")):
            try:
                make()
            except TypeError as error:
                print(str(error).split()[-3:])
    """) == [
        "1.25 1.5 False", "1.0", "3.0", "False",
        "['has', 'no', 'float64']", "['has', 'no', 'complex128']",
    ]  # fmt: skip
