"""The lines of libtensor that the tests run, counted by GCC and gcov."""

import itertools
import json
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .compiling import INSTRUMENTED, SOURCES, Variant, compile_library, compile_objects
from .shell import ROOT, environment
from .testing import run_c_tests, run_pytest

Lines = dict[int, bool]  # whether each line that has code was run


def _lines_by_file(objects: Sequence[Path]) -> dict[Path, Lines]:
    """A line that is compiled many times counts once, and as run if any copy of it was."""
    files: dict[Path, Lines] = defaultdict(dict)
    command = ["gcov", "--json-format", "--stdout", *map(str, objects)]
    # gcov complains of each object that never ran, such as those of another instruction set.
    reports = subprocess.check_output(command, cwd=ROOT, stderr=subprocess.DEVNULL).splitlines()
    for source in (source for report in reports for source in json.loads(report)["files"]):
        if (path := (ROOT / source["file"]).resolve()).is_relative_to(SOURCES):
            lines = files[path.relative_to(SOURCES)]
            for line in source["lines"]:
                number = line["line_number"]
                lines[number] = lines.get(number, False) or line["count"] > 0
    return files


def _missed(lines: Lines) -> str:
    groups = itertools.groupby(sorted(lines), lines.__getitem__)
    spans = [list(numbers) for was_run, numbers in groups if not was_run]
    return " ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def report_coverage(arguments: Sequence[str]) -> None:
    # Counters that threads update carelessly would make lines seem run that never were.
    flags = ["--coverage", "-fprofile-update=atomic", *INSTRUMENTED, "-Og"]
    variant = Variant("coverage", ["gcc"], flags)
    for counts in variant.folder.rglob("*.gcda"):
        counts.unlink()
    run_c_tests(variant)
    if not arguments:
        environment("devices")
    for choice in [arguments] if arguments else [["tests"], ["tests/devices"]]:
        run_pytest(["-m", "not packaging and not unsanitized", *choice], compile_library(variant))

    files = _lines_by_file(compile_objects(variant))
    print("Lines not run:")
    for path, lines in sorted(files.items()):
        if missed := _missed(lines):
            print(f"  {path}: {missed}")
    every = [was_run for lines in files.values() for was_run in lines.values()]
    print(f"The tests ran {sum(every)} of {len(every)} lines: {sum(every) / len(every):.1%}")
