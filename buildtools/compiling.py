"""Compiling libtensor and programs that use it: in parallel, and only what has changed."""

from __future__ import annotations

import compileall
import functools
import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .shell import BUILD, ROOT, run, words_of
from .toolchains import (
    IMPORT_LIBRARY,
    LINUX,
    MACOS,
    WINDOWS,
    System,
    architecture_of,
    default_compiler,
    system_of,
)

SOURCES = ROOT / "libtensor/src"
HEADER = ROOT / "libtensor/include/libtensor.h"
PACKAGED = Path("tftensor/_lib")  # where the package looks for the library and its header

# Results must not depend on what the compiler feels like fusing or reordering.
FLAGS = """-std=c11 -O2 -fvisibility=hidden
    -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wmissing-prototypes
    -Wno-missing-field-initializers""".split()
# Neither a loop that a set cannot vectorise nor a named constant in a float's formula is a fault.
CLANG_FLAGS = ["-Wno-pass-failed", "-Wno-enum-float-conversion"]
# As GCC does. Zig would hold a register for frames, and unroll loops of unknown length.
ZIG_X86_FLAGS = ["-fomit-frame-pointer", "-mllvm", "-unroll-runtime=false"]
# In the chain interpreter, a tree of branches is predicted far better than one indirect jump.
KERNEL_FLAGS = ["-O3", "-fno-jump-tables"]
INSTRUCTION_SETS = {
    "x86_64": {
        "avx2": "-mavx2 -mfma -mf16c -mpopcnt",  # Zig does not take the last as implied
        "avx512": "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c -mpopcnt"
        " -mprefer-vector-width=512",
    },
    "aarch64": {"neon": ""},
}
# What some processors add to a set: inner products of bytes, which two units are built again for.
EXTENSIONS = {"avx2": "-mavxvnni", "avx512": "-mavx512vnni", "neon": "-march=armv8.2-a+dotprod"}
ZIG_EXTENSIONS = EXTENSIONS | {"neon": "-mcpu=baseline+v8_2a+dotprod"}
EXTENDED_UNITS = [SOURCES / f"kernels/units/block_{name}.c" for name in ("dots", "tiles")]
INSTRUMENTED = ["-O1", "-g1", "-DTFT_INSTRUMENTED"]


def relative(path: Path) -> str:
    """Commands stay the same when the checkout moves, and within the length that Windows allows."""
    return path.relative_to(ROOT).as_posix()


@dataclass(frozen=True)
class Variant:
    """One way to compile the library, with a folder of its own under build/."""

    name: str = "release"
    compiler: list[str] = field(default_factory=default_compiler)
    flags: list[str] = field(default_factory=list)
    instruction_sets: dict[str, str] | None = None  # None: all those of the compiler's target

    @property
    def folder(self) -> Path:
        return BUILD / self.name

    @property
    def library(self) -> Path:
        return self.folder / self.system.library

    @property
    def is_zig(self) -> bool:
        return self.compiler[1:3] == ["cc", "-target"]

    @functools.cached_property
    def triple(self) -> str:
        return self.compiler[3] if self.is_zig else self.ask("-dumpmachine")

    @functools.cached_property
    def is_clang(self) -> bool:
        return self.is_zig or "clang" in self.ask("--version")

    @property
    def system(self) -> System:
        return system_of(self.triple)

    @property
    def compile_flags(self) -> list[str]:
        own = CLANG_FLAGS if self.is_clang else []
        if self.is_zig and architecture_of(self.triple) == "x86_64":
            own = [*own, *ZIG_X86_FLAGS]
        return [*FLAGS, *own, *self.system.compile_flags.split(), "-Ilibtensor/include"]

    def ask(self, option: str) -> str:
        if not shutil.which(self.compiler[0]):
            sys.exit(
                f"build.py: the C compiler {self.compiler[0]!r} is missing; install it or set CC"
            )
        return subprocess.check_output([*self.compiler, option], text=True).strip()

    def knows(self, flag: str) -> bool:
        command = [*self.compiler, flag, "-E", "-xc", os.devnull]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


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
        rule = listing.read_text().replace("\\\n", "") if listing.exists() else ""
        names = re.findall(r"(?:\\ |\S)+", rule.partition(".o:")[2])
        listed = [name.replace("\\ ", " ") for name in names]
        built = self.output.stat().st_mtime_ns
        paths = [*self.inputs, *(ROOT / name for name in listed)]
        return all(path.exists() and path.stat().st_mtime_ns < built for path in paths)

    def make(self) -> None:
        stamp = self.output.with_suffix(".command")
        self.output.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        self.output.unlink(missing_ok=True)
        run([*self.command, "-o", relative(self.output)])
        stamp.write_text(str(self.command))


def version() -> list[str]:
    """Major, minor and patch."""
    return re.findall(r"define TFT_VERSION_\w+ (\d+)", HEADER.read_text())


def soname() -> str:
    return f"libtensor.so.{version()[0]}"


def _texts_flag() -> str:
    """Changes with what .incbin reads, which neither compilers nor their caches watch."""
    texts = b"".join(path.read_bytes() for path in sorted(SOURCES.rglob("*.cl")))
    return f"-DTEXTS_CRC={zlib.crc32(texts)}"


def compile_steps(variant: Variant) -> list[Step]:
    """One for each source; the kernel units get one for each instruction set."""
    # GCC there misaligns vectors on the stack, and Microsoft's C library lacks what is needed.
    if variant.system is WINDOWS and (not variant.is_clang or "msvc" in variant.triple):
        sys.exit("build.py: on Windows, CC must be a Clang for MinGW; unset it to use Zig's")
    sets = variant.instruction_sets
    if sets is None:
        sets = INSTRUCTION_SETS.get(architecture_of(variant.triple), {})
    # A vector loop's remainder is short, so GCC's second vector loop for it only adds size.
    loops = [] if variant.is_clang else ["--param=vect-epilogues-nomask=0"]
    steps = []

    def add(source: Path, suffix: str, flags: list[str]) -> None:
        command = [*variant.compiler, *variant.compile_flags, "-Ilibtensor/src", *flags]
        command += [*words_of("CFLAGS"), *variant.flags, *([] if sets else ["-DTFT_BASELINE_ONLY"])]
        command += ["-MMD", "-c", relative(source)]
        name = source.relative_to(SOURCES).with_suffix("")
        steps.append(Step(variant.folder / f"objects/{name}{suffix}.o", command))

    def kernel_flags(name: str) -> list[str]:
        return [*KERNEL_FLAGS, *loops, f"-DBUILD_{name.upper()}", *sets.get(name, "").split()]

    for source in sorted(SOURCES.glob("kernels/units/*.c")):
        for name in ("baseline", *sets):
            add(source, f"-{name}", kernel_flags(name))
    for name in sets:
        # Without its flag, a unit emulates the extension or does as the plain set does.
        flag = (ZIG_EXTENSIONS if variant.is_zig else EXTENSIONS)[name]
        is_native = variant.instruction_sets is None and (variant.is_zig or variant.knows(flag))
        extension = ["-DBUILD_EXTENDED", *([flag] if is_native else [])]
        for source in EXTENDED_UNITS:
            add(source, f"-{name}-extended", [*kernel_flags(name), *extension])
    for folder in "*", *(f"platform/{name}" for name in variant.system.folders):
        for source in sorted(SOURCES.glob(f"{folder}/*.c")):
            add(source, "", [_texts_flag()] if source == SOURCES / "gpu/sources.c" else [])
    return steps


def link_step(
    variant: Variant, output: Path, arguments: Sequence[Path | str], inputs: Sequence[Path]
) -> None:
    command = [*variant.compiler, *words_of("CFLAGS"), *variant.flags]
    command += [relative(word) if isinstance(word, Path) else word for word in arguments]
    step = Step(output, [*command, *words_of("LDFLAGS"), *variant.system.libraries.split()], inputs)
    if not step.is_current():
        step.make()


def _cores() -> int | None:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()


def compile_objects(variant: Variant) -> list[Path]:
    steps = compile_steps(variant)
    if stale := [step for step in steps if not step.is_current()]:
        print(f"Compiling {len(stale)} files for libtensor ({variant.name})", flush=True)
        with ThreadPoolExecutor(_cores()) as pool:
            list(pool.map(Step.make, stale))
    return [step.output for step in steps]


def compile_library(variant: Variant) -> Path:
    objects = compile_objects(variant)
    flags = variant.system.shared_flags.format(major=version()[0], folder=relative(variant.folder))
    options = ["-shared", *flags.split()]
    if variant.is_zig:  # without a level, it would link in its runtime's debugging build
        options += ["-O2", "-s"]
    if variant.is_zig and variant.triple.startswith("x86_64-linux-gnu"):
        # That runtime's memcpy and exp would hide glibc's faster ones.
        options += ["-rtlib=none", "-Wl,-z,defs"]
    link_step(variant, variant.library, [*options, *objects], objects)
    if variant.system is LINUX and not (variant.folder / soname()).exists():
        (variant.folder / soname()).symlink_to(variant.library.name)
    return variant.library


def _compile_forwarder(variant: Variant) -> Path:
    """An empty library that loads libtensor.so from beside it. Programs ask for the soname, and a
    wheel cannot hold a link."""
    source = ROOT / "libtensor/packaging/forwarder.c"
    empty: list[Path | str] = ["-shared", "-fPIC", "-O2", "-s", source]
    named = variant.folder / "forwarder/named.so"
    forwarder = named.with_name("loading.so")
    link_step(variant, named, [*empty, f"-Wl,-soname,{LINUX.library}"], [])
    link_step(variant, forwarder, [*empty, "-Wl,-rpath,$ORIGIN", "-Wl,--no-as-needed", named], [])
    return forwarder


def compile_archive(variant: Variant) -> Path:
    """The static library. It is one object, so that its internal names can be made local."""
    merged, archive = variant.folder / "libtensor.o", variant.folder / "libtensor.a"
    run([*variant.compiler, "-r", "-nostdlib", *compile_objects(variant), "-o", merged])
    archive.unlink(missing_ok=True)
    if variant.system is MACOS:  # whose linker has made them local
        run(["ar", "rcs", archive, merged])
    else:
        run([variant.ask("-print-prog-name=objcopy"), "--localize-hidden", merged])
        run([variant.ask("-print-prog-name=ar"), "rcsD", archive, merged])
    return archive


def compile_program(
    variant: Variant, source: Path, options: Sequence[str] = (), *, shared: bool = False
) -> Path:
    """A program from one C file or a folder of them, with the library's objects linked in, or
    with the shared library, which then lies beside it."""
    if not shared:
        linked = compile_objects(variant)
    elif variant.system is WINDOWS:
        linked = [compile_library(variant).with_name(IMPORT_LIBRARY)]
    else:
        linked, options = [compile_library(variant)], [*options, "-Wl,-rpath,$ORIGIN"]
    program = variant.folder / (source.stem + (".exe" if variant.system is WINDOWS else ""))
    sources = sorted(source.glob("*.c")) if source.is_dir() else [source]
    arguments: list[Path | str] = [*variant.compile_flags, *options, *sources, *linked]
    link_step(variant, program, arguments, [*linked, *sources, *source.parent.rglob("*.h")])
    return program


def package_library(root: Path, variant: Variant | None = None) -> Path:
    """Compile, and put the library and its header where the package under `root` expects them."""
    variant = variant or Variant()
    library, folder = compile_library(variant), root / PACKAGED
    names = {library.name: library, f"include/{HEADER.name}": HEADER}
    if variant.system is LINUX:
        names[soname()] = _compile_forwarder(variant)
    if variant.system is WINDOWS:
        names[IMPORT_LIBRARY] = library.with_name(IMPORT_LIBRARY)
    for name, source in names.items():
        target = folder / name
        if not target.exists() or target.stat().st_mtime_ns != source.stat().st_mtime_ns:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)  # a running process may have the old one mapped
            shutil.copy2(source, target)
    if root == ROOT:  # as pip does on installing; it is most of the time of an import
        compileall.compile_dir(ROOT / "tftensor", quiet=1)
    return PACKAGED / library.name
