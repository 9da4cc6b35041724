#!/usr/bin/env python3
"""Build, try, test and check tftensor. With no command it compiles libtensor.so.

It needs Python 3.10 or later and a C compiler. CC, CFLAGS and LDFLAGS are honoured. Commands that
need Python packages install them in .venv.
"""

from __future__ import annotations

import argparse
import compileall
import configparser
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
SOURCES = ROOT / "libtensor/src"
HEADER = ROOT / "libtensor/include/libtensor.h"
BUILD = ROOT / "build"
PACKAGED = Path("tftensor/_lib")  # where the package looks for the library and its header
VENV = ROOT / ".venv"

# Results must not depend on what the compiler feels like fusing or reordering.
FLAGS = """-std=c11 -O2 -fPIC -pthread -D_GNU_SOURCE -fvisibility=hidden -fno-semantic-interposition
    -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wmissing-prototypes
    -Wno-missing-field-initializers""".split()
# In the chain interpreter, a tree of branches is predicted far better than one indirect jump.
KERNEL_FLAGS = ["-O3", "-fno-jump-tables"]
INSTRUCTION_SETS = {
    "x86_64": {
        "avx2": "-mavx2 -mfma",
        "avx512": "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512",
    },
    "aarch64": {"neon": ""},
}
INSTRUMENTED = ["-O1", "-g1", "-DTFT_INSTRUMENTED"]


def words_of(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable) or default)


def run(command: Sequence[object], **variables: str) -> None:
    """Run a command in the checkout, and stop with its status if it fails."""
    words = [str(word) for word in command]
    status = subprocess.run(words, cwd=ROOT, env=os.environ | variables, check=False).returncode
    if status != 0:
        sys.exit(f"build.py: {shlex.join(words)[:200]} failed with status {status}")


# ---- Compiling ----


@dataclass(frozen=True)
class Variant:
    """One way to compile the library, with a folder of its own under build/."""

    name: str = "release"
    compiler: list[str] = field(default_factory=lambda: words_of("CC", "cc"))
    flags: list[str] = field(default_factory=list)
    instruction_sets: dict[str, str] | None = None  # None: all those of the compiler's target

    @property
    def folder(self) -> Path:
        return BUILD / self.name

    @property
    def library(self) -> Path:
        return self.folder / "libtensor.so"

    def ask(self, option: str) -> str:
        if not shutil.which(self.compiler[0]):
            sys.exit(
                f"build.py: the C compiler {self.compiler[0]!r} is missing; install it or set CC"
            )
        return subprocess.check_output([*self.compiler, option], text=True).strip()


@dataclass(frozen=True)
class Step:
    """A command that makes one file. It runs again when it or anything that it read has changed."""

    output: Path
    command: list[str]
    inputs: Sequence[Path] = ()  # besides those that the compiler lists in the .d file

    def is_current(self) -> bool:
        stamp, listing = self.output.with_suffix(".command"), self.output.with_suffix(".d")
        if not self.output.exists() or not stamp.exists() or stamp.read_text() != str(self.command):
            return False
        listed = (
            shlex.split(listing.read_text().replace("\\\n", ""))[1:] if listing.exists() else []
        )
        built = self.output.stat().st_mtime_ns
        paths = [*self.inputs, *(ROOT / name for name in listed)]
        return all(path.exists() and path.stat().st_mtime_ns < built for path in paths)

    def make(self) -> None:
        stamp = self.output.with_suffix(".command")
        self.output.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        self.output.unlink(missing_ok=True)
        run([*self.command, "-o", self.output])
        stamp.write_text(str(self.command))


def soname() -> str:
    major = re.findall(r"define TFT_VERSION_MAJOR (\d+)", HEADER.read_text())[0]
    return f"libtensor.so.{major}"


def compile_steps(variant: Variant) -> list[Step]:
    """One for each source; the kernel units get one for each instruction set."""
    sets = variant.instruction_sets
    if sets is None:
        sets = INSTRUCTION_SETS.get(variant.ask("-dumpmachine").split("-")[0], {})
    # A vector loop's remainder is short, so GCC's second vector loop for it only adds size.
    # Clang warns about each loop that it cannot vectorise for a set, which is no fault.
    is_clang = "clang" in variant.ask("--version")
    loops = ["-Wno-pass-failed" if is_clang else "--param=vect-epilogues-nomask=0"]
    steps = []

    def add(source: Path, suffix: str, flags: list[str]) -> None:
        command = [*variant.compiler, *FLAGS, "-Ilibtensor/include", "-Ilibtensor/src", *flags]
        command += [
            *words_of("CFLAGS"),
            *variant.flags,
            "-MMD",
            "-c",
            str(source.relative_to(ROOT)),
        ]
        name = source.relative_to(SOURCES).with_suffix("")
        steps.append(Step(variant.folder / f"objects/{name}{suffix}.o", command))

    for source in sorted(SOURCES.glob("kernels/units/*.c")):
        for name, flags in {"baseline": "", **sets}.items():
            add(
                source,
                f"-{name}",
                [*KERNEL_FLAGS, *loops, f"-DBUILD_{name.upper()}", *flags.split()],
            )
    for source in sorted(SOURCES.glob("*/*.c")):
        add(source, "", [])
    return steps


def link_step(
    variant: Variant, output: Path, arguments: Sequence[object], inputs: Sequence[Path]
) -> None:
    command = [*variant.compiler, *words_of("CFLAGS"), *variant.flags, *map(str, arguments)]
    step = Step(output, [*command, *words_of("LDFLAGS"), "-pthread", "-lm"], inputs)
    if not step.is_current():
        step.make()


def compile_library(variant: Variant) -> Path:
    steps = compile_steps(variant)
    if stale := [step for step in steps if not step.is_current()]:
        print(f"Compiling {len(stale)} files for libtensor ({variant.name})", flush=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(Step.make, stale))
    objects = [step.output for step in steps]
    # It is never unloaded, because its worker threads outlive any dlclose().
    options = ["-shared", f"-Wl,-soname,{soname()}", "-Wl,-z,nodelete", "-Wl,-Bsymbolic-functions"]
    link_step(variant, variant.library, [*options, *objects], objects)
    if not (variant.folder / soname()).exists():
        (variant.folder / soname()).symlink_to(variant.library.name)
    return variant.library


def package_library(root: Path) -> None:
    """Compile, and put the library and its header where the package under `root` expects them."""
    library, folder = compile_library(Variant()), root / PACKAGED
    # A wheel cannot hold a link, so the name for linking and the soname are two copies.
    names = {library.name: library, soname(): library, f"include/{HEADER.name}": HEADER}
    for name, source in names.items():
        target = folder / name
        if not target.exists() or target.stat().st_mtime_ns != source.stat().st_mtime_ns:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)  # a running process may have the old one mapped
            shutil.copy2(source, target)
    if root == ROOT:  # as pip does on installing; it is most of the time of an import
        compileall.compile_dir(ROOT / "tftensor", quiet=1)


# ---- Commands ----


def environment(*extras: str) -> Path:
    """The Python of .venv, with the package's requirements and those of its extras installed."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = [config["options"]["install_requires"]]
    lists += [config["options.extras_require"][extra] for extra in extras]
    wanted = {line for text in lists for line in text.splitlines() if line}
    python, record = VENV / "bin/python", VENV / "installed.txt"
    if not record.exists():
        run([sys.executable, "-m", "venv", "--clear", VENV])
        record.touch()
    installed = set(record.read_text().splitlines())
    if missing := sorted(wanted - installed):
        print("Installing", *missing, "in .venv", flush=True)
        run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *missing])
        record.write_text("\n".join(sorted(installed | wanted)))
    return python


def run_script(python: Path, script: str, arguments: Sequence[str] = ()) -> None:
    package_library(ROOT)
    run([python, script, *arguments], PYTHONPATH=str(ROOT))


def run_c_program(
    variant: Variant,
    source: str,
    arguments: Sequence[str] = (),
    emulator: Sequence[str] = (),
    **variables: str,
) -> None:
    """Link a program of libtensor/tests against the variant, and run it."""
    library, path = compile_library(variant), ROOT / "libtensor/tests" / source
    program = variant.folder / path.stem
    options = [*FLAGS, "-Ilibtensor/include", path, library, f"-Wl,-rpath,{variant.folder}"]
    link_step(variant, program, options, [library, *path.parent.iterdir()])
    run([*emulator, program, *arguments], **variables)


def run_pytest(arguments: Sequence[str], **variables: str) -> None:
    run([environment("test"), "-m", "pytest", *arguments], **variables)


def test_sanitized(arguments: Sequence[str]) -> None:
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", *INSTRUMENTED]
    variant = Variant("sanitized", flags=flags)
    run_c_program(variant, "test_api.c")
    run_pytest(
        ["-m", "not packaging and not unsanitized", *arguments],
        TFTENSOR_LIBRARY=str(variant.library),
        LD_PRELOAD=variant.ask("-print-file-name=libasan.so"),
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",  # Python itself leaks at exit
    )


def test_other_targets() -> None:
    """Clang, ThreadSanitizer, AVX-512 through SIMDe, and aarch64 under qemu."""
    clang = Variant("clang", ["clang"])
    run_c_program(clang, "test_kernels.c")
    run_pytest(["-m", "not packaging"], TFTENSOR_LIBRARY=str(clang.library))
    threads = Variant("threads", ["clang"], ["-fsanitize=thread", *INSTRUMENTED])
    run_c_program(threads, "test_threads.c", emulator=["setarch", "-R"])

    sets = {"avx2": "-mavx2 -mfma", "avx512": "-mavx2 -mfma -w"}
    emulated = replace(
        clang,
        name="emulated-avx512",
        flags=["-DTFT_EMULATE_AVX512", *INSTRUMENTED],
        instruction_sets=sets,
    )
    run_c_program(emulated, "test_kernels.c")
    run_pytest(["-m", "kernels"], TFTENSOR_LIBRARY=str(emulated.library))

    arm = Variant("aarch64", ["aarch64-linux-gnu-gcc"])
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    run_c_program(arm, "test_api.c", emulator=qemu)
    for isa in ("neon", "baseline"):
        run_c_program(arm, "test_kernels.c", emulator=qemu, TFTENSOR_ISA=isa)


def test(options: argparse.Namespace, arguments: list[str]) -> None:
    if options.sanitize:
        test_sanitized(arguments)
        return
    package_library(ROOT)
    if options.ecosystem:
        environment("ecosystem")
        run_pytest(["tests/ecosystem", *arguments])
        return
    for source in ("test_api.c", "test_kernels.c", "test_threads.c"):
        run_c_program(Variant(), source)
    run_pytest(["--full", *arguments] if options.full else arguments)
    if options.full:
        test_other_targets()


def lint(options: argparse.Namespace) -> None:
    tools = environment("lint").parent
    folders = (ROOT / "libtensor", ROOT / "examples")
    c_files = [
        path for top in folders for path in top.rglob("*") if path.suffix in (".c", ".h", ".inc")
    ]
    run([tools / "ruff", "format", *([] if options.fix else ["--check"])])
    run([tools / "ruff", "check", *(["--fix"] if options.fix else [])])
    run([tools / "clang-format", *(["-i"] if options.fix else ["--dry-run", "-Werror"]), *c_files])
    run([tools / "mypy", "--strict", "tftensor", "build.py"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("demo", help="run k-means and a least-squares fit beside NumPy")
    tests = commands.add_parser("test", help="run the tests; other arguments go to pytest")
    mode = tests.add_mutually_exclusive_group()
    mode.add_argument("--full", action="store_true", help="add the slow checks and other targets")
    mode.add_argument("--sanitize", action="store_true", help="under AddressSanitizer and UBSan")
    mode.add_argument("--ecosystem", action="store_true", help="with PyTorch, SciPy, Dask and more")
    linter = commands.add_parser("lint", help="run ruff, clang-format and mypy")
    linter.add_argument("--fix", action="store_true", help="reformat instead of complaining")
    commands.add_parser("bench", add_help=False, help="time tftensor beside NumPy and PyTorch")
    commands.add_parser("accuracy", help="measure the math functions' worst errors (slow)")
    options, arguments = parser.parse_known_args()
    if arguments and options.command not in ("test", "bench", "accuracy"):
        parser.error(f"unrecognized arguments: {shlex.join(arguments)}")

    if options.command == "demo":
        run_script(environment(), "examples/demo.py")
    elif options.command == "test":
        test(options, arguments)
    elif options.command == "lint":
        lint(options)
    elif options.command == "bench":
        run_script(environment("bench"), "benchmarks/run.py", arguments)
    elif options.command == "accuracy":
        run_c_program(Variant(), "measure_accuracy.c", arguments)
    else:
        package_library(ROOT)
        print(f"Built {PACKAGED / 'libtensor.so'}")


# ---- For setuptools, which setup.cfg points here ----


def __getattr__(name: str) -> Any:
    """The build commands, made on demand so that this script runs without setuptools."""
    if name not in ("BuildPackage", "BuildWheel"):
        raise AttributeError(name)
    build_py: Any = importlib.import_module("setuptools.command.build_py").build_py
    bdist_wheel: Any = importlib.import_module("setuptools.command.bdist_wheel").bdist_wheel

    class BuildPackage(build_py):  # type: ignore[misc]
        def run(self) -> None:
            super().run()
            package_library(ROOT if self.editable_mode else Path(self.build_lib))

    class BuildWheel(bdist_wheel):  # type: ignore[misc]
        def finalize_options(self) -> None:
            self.distribution.has_ext_modules = lambda: True  # so that it installs as platform code
            super().finalize_options()

        def get_tag(self) -> tuple[str, str, str]:
            return "py3", "none", re.sub(r"[-.]", "_", sysconfig.get_platform())

    return BuildPackage if name == "BuildPackage" else BuildWheel


if __name__ == "__main__":
    main()
