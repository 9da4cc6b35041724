"""Running the C tests and pytest on each build of the library."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .compiling import INSTRUMENTED, Variant, compile_library, compile_program, package_library
from .shell import ROOT, environment, run
from .toolchains import LINUX

C_TESTS = ROOT / "libtensor/tests"
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", *INSTRUMENTED]
# A file stays in one process, since the tests that install the library all write to build/.
PARALLEL = ["--numprocesses=logical", "--maxprocesses=8", "--dist=loadfile"]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]

# test_faults/injection.c stands in for these. It has none for the other ways to allocate, so
# it fails to link if the library uses one.
_INTERCEPTED = "malloc calloc realloc aligned_alloc free mmap munmap pthread_create".split()
_INTERNAL_HEADERS = f"-I{ROOT / 'libtensor/src'}"
_OPTIONS = {
    "test_faults": [_INTERNAL_HEADERS, *(f"-Wl,--wrap={name}" for name in _INTERCEPTED)],
    "test_quotas.c": [_INTERNAL_HEADERS],
    "test_epilogues.c": [_INTERNAL_HEADERS],
    "test_pivots.c": [_INTERNAL_HEADERS],
    "test_fallback.c": [_INTERNAL_HEADERS, "-Wl,--wrap=gpu_backend,--wrap=opencl_driver"],
}
_LINUX_ONLY = {"test_faults", "test_fallback.c", "test_quotas.c"}  # by --wrap, or about cgroups


def c_tests(variant: Variant, pattern: str = "test_*", *, shared: bool = False) -> Iterator[Path]:
    """The programs. With `shared`, those that use the public API alone link the shared library."""
    for source in sorted(C_TESTS.glob(pattern)):
        if variant.system is LINUX or source.name not in _LINUX_ONLY:
            options = _OPTIONS.get(source.name, [])
            is_public = not options
            if shared and variant.is_zig and "musl" in variant.triple:
                options = [*options, "-dynamic"]  # or --wrap would reach into musl itself
            yield compile_program(variant, source, options, shared=shared and is_public)


def run_c_tests(
    variant: Variant, pattern: str = "test_*", launcher: Sequence[str] = (), **variables: str
) -> None:
    for program in c_tests(variant, pattern):
        run([*launcher, program], **variables)


def run_pytest(arguments: Sequence[str], library: Path | None = None, **variables: str) -> None:
    if library:
        variables["TFTENSOR_LIBRARY"] = str(library)
    run([environment("test"), "-m", "pytest", *arguments], **variables)


def test_c() -> None:
    run_c_tests(Variant())


def test_c_sanitized() -> None:
    run_c_tests(Variant("sanitized", flags=SANITIZE), ASAN_OPTIONS="detect_leaks=1")
    threads = Variant("threads", flags=["-fsanitize=thread", *INSTRUMENTED], instruction_sets={})
    # ThreadSanitizer cannot lay out its memory under the address randomisation of newer kernels.
    run_c_tests(threads, launcher=["setarch", "-R"])


def test_python(arguments: Sequence[str]) -> None:
    package_library(ROOT)
    run_pytest([*PARALLEL, *arguments])


def test_python_sanitized(arguments: Sequence[str]) -> None:
    variant = Variant("sanitized", flags=SANITIZE)
    run_pytest(
        [*PARALLEL, "-m", "not packaging and not unsanitized", *arguments],
        compile_library(variant),
        # Without C++'s library from the start, ASan aborts when an OpenCL driver throws.
        LD_PRELOAD=f"{variant.ask('-print-file-name=libasan.so')} libstdc++.so.6",
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",  # Python itself leaks at exit
    )


def test_with_extra(name: str, arguments: Sequence[str]) -> None:
    """The folder of tests/ that needs the extra of the same name."""
    environment(name)
    test_python([f"tests/{name}", *arguments])


def test_devices(arguments: Sequence[str]) -> None:
    """Each file is shared out too, since most of the time goes to compiling kernels."""
    if "--full" in arguments:
        environment("full-devices")
    test_with_extra("devices", ["--dist=load", *arguments])


def test_other_targets() -> None:
    """AVX-512 and VNNI through SIMDe, and GCC's aarch64 under qemu. The wheels test Clang."""
    emulated = Variant(
        "emulated-avx512",
        ["clang"],
        ["-DTFT_EMULATE_AVX512", *INSTRUMENTED],
        {"avx2": "-mavx2 -mfma -mf16c", "avx512": "-mavx2 -mfma -mf16c -w"},
    )
    run_c_tests(emulated, "test_kernels.c")
    run_pytest(["-m", "kernels"], compile_library(emulated))

    arm = Variant("aarch64", ["aarch64-linux-gnu-gcc"])
    run_c_tests(arm, "test_*.c", QEMU)
    run_c_tests(arm, "test_kernels.c", QEMU, TFTENSOR_ISA="baseline")
    run_c_tests(arm, "test_blocks.c", [*QEMU, "-cpu", "cortex-a53"])  # NEON without dotprod
