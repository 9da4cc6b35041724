import gc
import os

# The oracles' products are small, and OpenBLAS's idle threads spin on the other tests' cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pytest

import tftensor as tft


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(autouse=True)
def _quiet_numpy_and_no_leaks():
    """The oracle may overflow or divide by zero. Every test must release all that it made."""
    before = tft.memory_stats()["live_arrays"]
    threads = tft.get_num_threads()
    with np.errstate(all="ignore"):
        yield
    tft.set_num_threads(threads)
    if tft.memory_stats()["live_arrays"] > before:
        gc.collect()  # a caught exception's traceback is a cycle
    assert tft.memory_stats()["live_arrays"] <= before


@pytest.fixture
def rng():
    return np.random.default_rng(20261225)
