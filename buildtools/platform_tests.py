"""Testing each platform's wheel as far as Linux on x86-64 can."""

import sys
from collections.abc import Sequence

from . import musl, wine
from .pythons import PYTEST, checkout_with
from .shell import environment, run
from .testing import QEMU, c_tests
from .toolchains import WHEEL_TARGETS
from .wheels import make_wheel, wheel_variant

_LAUNCHERS = {
    "manylinux_2_28_aarch64": QEMU,
    "musllinux_1_2_aarch64": QEMU,
    "win_amd64": wine.LAUNCHER,
}


def _test_c(tag: str) -> None:
    """For macOS the tests can only be linked. No loader is at hand for musl on Arm."""
    pattern = "test_*.c" if "aarch64" in tag else "test_*"  # test_faults is too slow under qemu
    for program in c_tests(wheel_variant(tag), pattern, shared=tag != "musllinux_1_2_aarch64"):
        if not tag.startswith("macosx"):
            run([*_LAUNCHERS.get(tag, []), program])


def test_wheels(arguments: Sequence[str]) -> None:
    for tag in WHEEL_TARGETS:
        wheel = make_wheel(tag)
        _test_c(tag)
        if tag == "manylinux_2_28_x86_64":
            checkout = checkout_with(wheel, "{}.{}".format(*sys.version_info), tag)
            run([environment("test"), *PYTEST, *arguments], checkout)
        elif tag == "musllinux_1_2_x86_64":
            musl.test_wheel(wheel, arguments)
        elif tag == "win_amd64":
            wine.test_wheel(wheel, arguments)
