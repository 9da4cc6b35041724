"""Running pytest on a musllinux wheel, with a Python that musl-gcc builds from Debian's sources."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .pythons import FOLDER, PYTEST, checkout_with, foreign
from .shell import CONSTRAINTS, PIP_INSTALL, environment, install, requirements, run

_FOLDER = FOLDER / "musl"
_SOURCES = _FOLDER / "sources"
_PLATFORM = f"musllinux_1_2_{platform.machine()}"
# musl-gcc would name the folders of glibc, where Python's build would then look for headers.
_COMPILER = f"""#!/bin/sh
case $1 in *-print-multiarch) echo {platform.machine()}-linux-musl ;; *) exec musl-gcc "$@" ;; esac
"""
_VARIABLES = {
    "CC": f"{_FOLDER}/cc",
    "CFLAGS": "-Og -fPIC -w",
    "OPT": "-DNDEBUG",
    "CPPFLAGS": f"-I{_FOLDER}/include",
    "LDFLAGS": f"-L{_FOLDER}/lib",
    "PKG_CONFIG_LIBDIR": f"{_FOLDER}/lib/pkgconfig",
}
_UNNEEDED_MODULES = """_asyncio _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr
    _codecs_tw _decimal _elementtree _multibytecodec _zoneinfo audioop""".split()


def _ask(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def _fetch_sources(*packages: str) -> None:
    """From the mirror that apt uses, with lists of its own, which leave the system's alone."""
    mirror = _ask("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian")
    (_SOURCES / "lists/partial").mkdir(parents=True)
    (_SOURCES / "sources.list").write_text(f"deb-src {mirror.splitlines()[0]} main\n")
    settings = {
        "Etc::sourcelist": _SOURCES / "sources.list",
        "Etc::sourceparts": os.devnull,
        "State::lists": _SOURCES / "lists",
        "Cache": _SOURCES,
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{name}={value}" for name, value in settings.items())]
    run([*apt, "update"])
    run([*apt, "source", "--download-only", *packages], _SOURCES)


def _unpack(package: str) -> Path:
    """Without Debian's patches, which are for its own layout."""
    folder = _SOURCES / package
    folder.mkdir()
    archive = min(_SOURCES.glob(f"{package}_*.orig.tar.*"))  # the other is its signature
    run(["tar", "--extract", "--strip-components=1", "--file", archive], folder)
    return folder


def _build(folder: Path, options: str, target: str) -> None:
    print(f"Building {folder.name} for musl; see {folder}.log", flush=True)
    script = f'./configure --prefix="$0" {options} && make -j{os.cpu_count()} {target}'
    run(["sh", "-c", f'({script}) > "$1" 2>&1', _FOLDER, f"{folder}.log"], folder, **_VARIABLES)


def _python(version: str) -> Path:
    """It runs where it was built, since installing it would compile its whole library."""
    source, done = _SOURCES / f"python{version}", _FOLDER / "built"
    if not done.exists():
        shutil.rmtree(_FOLDER, ignore_errors=True)
        _fetch_sources("zlib", "libffi", source.name)
        (_FOLDER / "cc").write_text(_COMPILER)
        (_FOLDER / "cc").chmod(0o755)
        _build(_unpack("zlib"), "--static", "install")
        options = "--disable-shared --disable-docs --disable-exec-static-tramp"
        _build(_unpack("libffi"), options, "install")
        disabled = f"*disabled*\n{' '.join(_UNNEEDED_MODULES)}\n"
        (_unpack(source.name) / "Modules/Setup.local").write_text(disabled)
        _build(source, "--without-ensurepip --disable-test-modules", "all")
        done.touch()
    return source / "python"


def test_wheel(wheel: Path, arguments: Sequence[str]) -> None:
    if not (shutil.which("musl-gcc") and shutil.which("apt-get")):
        sys.exit("build.py: a Python for musl needs Debian, with its package musl-tools")
    version = re.findall(r"python(3\.\d+)", _ask("apt-cache", "depends", "python3"))[0]
    python = _python(version)
    options = foreign(version, _PLATFORM, _FOLDER / f"lib/python{version}/site-packages")
    install(environment(), _FOLDER, requirements("test"), *options)
    # Later ones have packed relocations, which Debian 12's musl 1.2.3 cannot load.
    oldest_numpy = re.findall(r"^numpy==[\d.]+", CONSTRAINTS.read_text(), re.MULTILINE)[0]
    older_tag = _PLATFORM.replace("1_2", "1_1")
    run([environment(), *PIP_INSTALL, *options, "--no-deps", "--platform", older_tag, oldest_numpy])
    checkout = checkout_with(wheel, version, _PLATFORM)
    print(f"Testing {wheel.name} on musl", flush=True)
    variables = {"CC": "musl-gcc", "PYTHONDONTWRITEBYTECODE": ""}
    run([python, *PYTEST, *arguments], checkout, **variables)
