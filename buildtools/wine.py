"""Running Windows programs under Wine: the C tests, and pytest on the wheel.

As a script, it runs the program that its arguments name.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .pythons import FOLDER, PYTEST, checkout_with, foreign, from_conda_forge
from .shell import environment, install, requirements, run
from .toolchains import WHEEL_TARGETS, zig

LAUNCHER = [sys.executable, "-m", __name__]  # goes before a program and its arguments

_PYTHON, _PLATFORM = "3.12", "win_amd64"
_PREFIX = FOLDER / "wine"
_VARIABLES = {
    "WINEPREFIX": str(_PREFIX),
    "WINEDEBUG": "-all",
    "PYTHONDONTWRITEBYTECODE": "",  # or each child process would compile all that it imports
    # NumPy needs the real C runtime, which comes with Python. Wine would offer to fetch the others,
    # and its debugger would wait after a crash.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe=",
}
# safetensors needs this one function of a library that Wine 8 lacks.
_PRNG = """
unsigned char SystemFunction036(void *out, unsigned long size);
__declspec(dllexport) int ProcessPrng(void *out, unsigned long long size) {
    return SystemFunction036(out, (unsigned long)size);
}
"""


def _start(command: Sequence[object], folder: Path | None = None) -> int:
    """All three standard streams are pipes, since the real C runtime refuses Wine's others."""
    with subprocess.Popen(
        ["wine", *map(str, command)], cwd=folder, env=os.environ | _VARIABLES,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0,
    ) as process:  # fmt: skip
        assert process.stdin and process.stdout  # noqa: PT018
        process.stdin.close()
        while text := process.stdout.read(4096):
            sys.stdout.buffer.write(text.replace(b"\r", b""))
            sys.stdout.flush()
    return process.returncode


def launch(command: Sequence[object], folder: Path | None = None) -> int:
    if not shutil.which("wine"):
        sys.exit("build.py: wine is missing; Debian has it in the packages wine and wine64")
    if not (_PREFIX / "system.reg").exists():
        _PREFIX.mkdir(parents=True, exist_ok=True)
        _start(["winecfg", "-v", "win10"])
    return _start(command, folder)


def test_wheel(wheel: Path, arguments: Sequence[str]) -> None:
    folder = from_conda_forge("windows", f"python={_PYTHON}", platform="win-64")
    # Wine lacks a function that this module calls, and `platform` does without it.
    (folder / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    options = foreign(_PYTHON, _PLATFORM, folder / "Lib/site-packages")
    # pip judges markers by the Python that runs it, and so misses what pytest needs on Windows.
    install(environment(), folder, [*requirements("test"), "colorama"], *options)
    (folder / "prng.c").write_text(_PRNG)
    shim = ["-shared", folder / "prng.c", "-ladvapi32", "-o", folder / "bcryptprimitives.dll"]
    run([*zig(WHEEL_TARGETS[_PLATFORM]), *shim])
    checkout = checkout_with(wheel, _PYTHON, _PLATFORM)
    print(f"Testing {wheel.name} under Wine", flush=True)
    if status := launch([folder / "python.exe", *PYTEST, *arguments], checkout):
        sys.exit(f"build.py: pytest under Wine failed with status {status}")


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
