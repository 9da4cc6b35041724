"""The wheels of every platform and the sdist, all made on one machine."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .compiling import Variant, compile_library, version
from .shell import ROOT, environment, run
from .toolchains import WHEEL_TARGETS, zig

DIST = ROOT / "dist"


def wheel_variant(tag: str) -> Variant:
    return Variant(tag, zig(WHEEL_TARGETS[tag]))


def _call_backend(hook: str, *arguments: object) -> None:
    code = f"from buildtools import backend; backend.{hook}(*{(str(DIST), *arguments)!r})"
    done = subprocess.run([environment("zig", "wheels"), "-c", code], cwd=ROOT, capture_output=True)
    if done.returncode != 0:  # otherwise its hundreds of lines say nothing
        sys.exit((done.stdout + done.stderr).decode(errors="replace"))


def make_wheel(tag: str) -> Path:
    library = compile_library(wheel_variant(tag))
    if tag.startswith("musllinux"):  # musl's loader takes either name, but the tag allows one
        name = f"libc.musl-{tag.split('_', 3)[3]}.so.1"
        patchelf = environment("wheels").with_name("patchelf")
        run([patchelf, "--replace-needed", "libc.so", name, library])
    _call_backend("build_wheel", {"--build-option": ["--plat-name", tag]})
    wheel = DIST / f"tftensor-{'.'.join(version())}-py3-none-{tag}.whl"
    if "linux" in tag:
        _audit(wheel, tag)
    print(f"Made {wheel.relative_to(ROOT)}, {wheel.stat().st_size / 1e6:.1f} MB", flush=True)
    return wheel


def _audit(wheel: Path, tag: str) -> None:
    """auditwheel must find nothing in it that the tag does not allow."""
    command = [str(environment("wheels")), "-m", "auditwheel", "show", "--json", str(wheel)]
    found = json.loads(subprocess.check_output(command))["overall_tag"]
    needed, promised = (re.match(r"(\w+linux)_(\d+)_(\d+)_(.+)", name) for name in (found, tag))
    assert promised
    if (
        not needed
        or needed.group(1, 2, 4) != promised.group(1, 2, 4)
        or int(needed[3]) > int(promised[3])
    ):
        wheel.unlink()
        sys.exit(f"build.py: auditwheel finds the wheel for {tag} to be {found}")


def make_distributions(tags: Sequence[str]) -> None:
    """With no tags, all the wheels and the sdist."""
    for tag in tags or WHEEL_TARGETS:
        make_wheel(tag)
    if not tags:
        _call_backend("build_sdist")
