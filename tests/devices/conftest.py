"""Runs each test on every GPU present, and gives each new OpenCL kernel's text to NVRTC too."""

import importlib.util

import pytest
from nvrtc import compile_for_hopper

import tftensor as tft
from tftensor._native import devices

GPUS = [device for device in tft.devices() if device != "cpu"]
if not GPUS:
    pytest.exit("no device; Debian's pocl-opencl-icd and ocl-icd-libopencl1 give one", 1)
HAS_CUDA = "cuda" in GPUS

# These need PyTorch on a real CUDA device. test_cuda_driver.py stands in for them elsewhere.
collect_ignore = [] if HAS_CUDA and importlib.util.find_spec("torch") else ["cuda"]


def pytest_collection_modifyitems(items):
    if "opencl" not in GPUS:
        items[:] = [item for item in items if not item.get_closest_marker("opencl")]


@pytest.fixture(params=GPUS, ids=str)
def device(request):
    gpu = request.param
    first = tft.device_info(gpu)["compilations"]
    yield gpu
    tft.synchronize(gpu)
    if not HAS_CUDA:
        for number in range(first, tft.device_info(gpu)["compilations"]):
            compile_for_hopper(devices.kernel_source(devices.find(gpu), number))
