"""The examples in C, C++ and Rust, built against the installed library by their usual tools."""

import shlex
import subprocess
import sys

import numpy as np
import pytest
from c_programs import WARNINGS, install
from support import ROOT, run

import tftensor as tft

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module", autouse=True)
def prefix(tmp_path_factory):
    top = install(tmp_path_factory.mktemp("installed"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PKG_CONFIG_PATH", f"{top}/lib/pkgconfig")
        patch.setenv("LD_LIBRARY_PATH", f"{top}/lib")
        patch.setenv("CMAKE_PREFIX_PATH", str(top))
        yield top


def compile_c(name, output, options=(), query=()):
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", *query, "libtensor"))
    run("cc", "-std=c11", *WARNINGS, *options, EXAMPLES / name, *flags, "-o", output)
    return output


def test_c_with_pkg_config(prefix, tmp_path):
    assert run("pkg-config", "--modversion", "libtensor").strip() == tft.info()["version"]
    shared = compile_c("fit_line.c", tmp_path / "shared")
    static = compile_c("fit_line.c", tmp_path / "static", ["-static"], ["--static"])
    assert f"{prefix}/lib/libtensor.so.1" in run("ldd", shared)
    assert run(shared).startswith("y = 2 x + 1 ")
    assert run(static) == run(shared)


def test_python_reads_what_a_simulator_writes(tmp_path):
    with open(tmp_path / "paths.ppx", "wb") as file:
        subprocess.run([compile_c("simulator.c", tmp_path / "simulator")], stdout=file, check=True)
    noise = tft.randn((10_000, 12), seed=1, dtype="float64").numpy()
    expected = np.exp(np.cumsum(0.05 * noise + 0.01 - 0.05**2 / 2, 1))
    np.testing.assert_allclose(tft.load(file.name).numpy(), expected, rtol=1e-13, strict=True)


def test_python_calls_a_c_function_on_a_tensor(tmp_path):
    library = compile_c("smooth.c", tmp_path / "libsmooth.so", ["-shared", "-fPIC"])
    printed = run(sys.executable, EXAMPLES / "smooth.py", library, PYTHONPATH=str(ROOT))
    assert printed == "[8.0, 4.0, 2.0, 5.0]\n0 arrays are left\n"


def test_cpp_with_cmake(tmp_path):
    run("cmake", "-S", EXAMPLES / "cpp", "-B", tmp_path, CXXFLAGS=" ".join(WARNINGS))
    run("cmake", "--build", tmp_path)
    for name in ("power_iteration", "power_iteration_static"):
        assert run(tmp_path / name).startswith(f"eigenvalue {2 + 2**0.5:.5f}\nmatmul: ")
        assert ("libtensor" in run("ldd", tmp_path / name)) == (name == "power_iteration")


@pytest.mark.parametrize(
    ("version", "suits"), [("", True), ("1", True), ("1.999", False), ("2", False), ("0.9", False)]
)
def test_cmake_checks_the_version(version, suits, tmp_path):
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(user NONE)"]
    lines += [f"find_package(libtensor {version} REQUIRED)"] * 2
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    printed = run("cmake", "-S", tmp_path, "-B", tmp_path / "build", succeeds=suits)
    assert ("considered but not accepted" not in printed) == suits


def test_rust(prefix, tmp_path):
    options = ("--edition", "2021", "-D", "warnings", "-L", prefix / "lib")
    run("rustc", *options, EXAMPLES / "rust/softmax.rs", "-o", tmp_path / "softmax")
    assert run(tmp_path / "softmax") == (
        "[0.25, 0.75, 0.50, 0.50]\nsoftmax: axis 2 is out of range for rank 2\n"
    )
