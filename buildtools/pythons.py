"""Running pytest on other Pythons than that of .venv, and on a wheel in place of the checkout."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from .compiling import package_library
from .shell import BUILD, PIP_INSTALL, ROOT, environment, install, requirements, run
from .testing import PARALLEL

FOLDER = BUILD / "pythons"
PYTHONS = {  # as conda-forge names them
    "oldest": "python=3.10",  # for which constraints.txt pins the oldest NumPy
    "3.13": "python=3.13.*=*_cp313",
    "newest": "python=3.15.*=*_cp315",
    "free-threaded": "python=3.14.*=*_cp314t",
}
PYTEST = ["-m", "pytest", *PARALLEL, "-p", "no:cacheprovider", "-m", "not packaging"]


def from_conda_forge(name: str, *packages: str, platform: str | None = None) -> Path:
    """The folder that they are installed in."""
    folder = FOLDER / name
    record = folder / "conda-packages.txt"
    if not record.exists() or record.read_text() != str(packages):
        if not shutil.which("micromamba"):
            sys.exit("build.py: micromamba is missing; it fetches other Pythons from conda-forge")
        shutil.rmtree(folder, ignore_errors=True)
        options = "--quiet --yes --override-channels --channel conda-forge".split()
        options += ["--platform", platform] if platform else []
        run(["micromamba", "create", *options, "--prefix", folder, *packages])
        record.write_text(str(packages))
    return folder


def test_python(name: str, arguments: Sequence[str]) -> None:
    python = from_conda_forge(name, PYTHONS[name], "pip") / "bin/python"
    install(python, FOLDER / name, requirements("test"), "--only-binary=:all:")
    print(f"Testing on {PYTHONS[name]}", flush=True)
    # Otherwise one extension module that asks for the GIL would bring it back.
    variables = {"PYTHON_GIL": "0"} if name == "free-threaded" else {}
    run([python, *PYTEST, *arguments], **variables)


def test_other_pythons(arguments: Sequence[str]) -> None:
    package_library(ROOT)
    for name in ("oldest", "newest", "free-threaded"):
        test_python(name, arguments)
    # Only 3.13 needs the library's help to free a long graph.
    test_python("3.13", ["tests/test_gradients.py", "tests/test_interrupts.py"])


def foreign(version: str, platform: str, target: Path) -> list[object]:
    """The options with which the pip of .venv installs for a Python of another system."""
    return [
        *("--python-version", version, "--platform", platform, "--target", target),
        *("--only-binary=:all:", "--upgrade", "--no-compile"),
    ]


def checkout_with(wheel: Path, version: str, platform: str) -> Path:
    """A copy of the checkout, in which the package is the one that pip installs from the wheel."""
    copy = FOLDER / f"checkout-{platform}"
    shutil.rmtree(copy, ignore_errors=True)
    for name in ("benchmarks", "buildtools", "docs", "examples", "fuzz", "libtensor", "tests"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "build.py", "pyproject.toml", "setup.cfg"):
        shutil.copy(ROOT / name, copy)
    run([environment(), *PIP_INSTALL, "--no-deps", *foreign(version, platform, copy), wheel])
    return copy
