"""Fuzzing the parsers with libFuzzer: those in C directly, and those in Python through Atheris."""

import shutil
from collections.abc import Sequence

from .compiling import SOURCES, Variant, compile_program, package_library
from .shell import BUILD, ROOT, environment, run
from .testing import SANITIZE

# With the number of inputs in a short run, which takes a few seconds for each.
TARGETS = {
    "ppx": 200_000, "tobytes": 200_000, "safetensors": 20_000, "index": 10_000, "npy": 10_000,
    "npz": 10_000, "gguf": 20_000, "checkpoints": 10_000, "graphs": 2_000,
}  # fmt: skip
# The allocator looks for the macro, which older versions of Clang do not define.
_VARIANT = Variant(
    "fuzz", ["clang"], ["-fsanitize=fuzzer-no-link", "-D__SANITIZE_ADDRESS__", *SANITIZE], {}
)
_OPTIONS = {"graphs": [f"-I{SOURCES}", "-Wl,--wrap=submit"]}
_MOST_BYTES = {"graphs": 16384}


def fuzz(targets: Sequence[str], seconds: int | None) -> None:
    """Without a time, a short run from a fixed seed. With one, the corpus is kept and grows."""
    python, folder = environment("test", "fuzz"), BUILD / "fuzz"
    package_library(ROOT)
    modules = f"{ROOT}:{ROOT / 'tests'}"
    for target in targets:
        if (source := ROOT / f"fuzz/{target}.c").exists() or (
            source := source.with_suffix("")
        ).exists():
            options = ["-fsanitize=fuzzer", *_OPTIONS.get(target, [])]
            # Clang's AddressSanitizer can fail to start under address randomisation.
            command = ["setarch", "-R", compile_program(_VARIANT, source, options)]
        elif (script := ROOT / f"fuzz/{target}.py").exists():
            command = [python, script]
        else:
            command = [python, "fuzz/files.py", target]
        corpus = folder / ("corpus" if seconds else "short") / target
        if not seconds:
            shutil.rmtree(corpus, ignore_errors=True)
        run([python, "fuzz/seeds.py", target, corpus], PYTHONPATH=modules)
        length = (
            [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={TARGETS[target]}"]
        )
        limits = [f"-max_len={_MOST_BYTES.get(target, 2048)}", "-timeout=60", "-malloc_limit_mb=64"]
        report = ["-verbosity=0", "-print_funcs=0", "-print_final_stats=1"]
        report += [f"-artifact_prefix={folder}/{target}-"]
        print(f"Fuzzing {target}", flush=True)
        run([*command, corpus, *length, *limits, *report], PYTHONPATH=modules)
