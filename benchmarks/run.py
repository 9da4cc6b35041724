"""Time tftensor beside NumPy, PyTorch and ONNX Runtime.

Each library has a process of its own and all cores. They take turns on each case, so that a change
in the machine's load hits all alike. A figure is the lowest of the rounds' medians, and the
speed-up is the faster peer's time over tftensor's.
"""

import argparse
import contextlib
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import footprint
import model_cases
import models
import pretrained
import replay
import streaming
from cases import CASES
from machine import Machine

import tftensor as tft

HERE = Path(__file__).parent
LIBRARIES = ("numpy", "torch", "tftensor")


def start(library: str) -> "subprocess.Popen[str]":
    # Some hosts set these two to hold OpenBLAS to an old kernel, which would flatter tftensor.
    hobbles = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in hobbles}
    command = [sys.executable, str(HERE / "worker.py"), library]
    return subprocess.Popen(
        command, env=environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def ask(worker: "subprocess.Popen[str]", number: int) -> float:
    assert worker.stdout
    print(number, file=worker.stdin, flush=True)
    return float(worker.stdout.readline() or sys.exit(f"the case {CASES[number].name!r} failed"))


def measure(numbers: list[int], rounds: int) -> dict[str, dict[str, float]]:
    speed_ups: dict[str, dict[str, float]] = {}
    print(
        f"{'microseconds':>53}" + "".join(f"{library:>11}" for library in LIBRARIES), "  speed-up"
    )
    with contextlib.ExitStack() as stack:
        judge, *workers = (stack.enter_context(start(name)) for name in ("verify", *LIBRARIES))
        for done, number in enumerate(numbers, 1):
            case = CASES[number]
            print(f"{done:3}/{len(numbers):<4}{case.group:12}{case.name:33}", end="", flush=True)
            ask(judge, number)
            turns = [[ask(worker, number) for worker in workers] for _ in range(rounds)]
            *peers, ours = times = [min(column) for column in zip(*turns, strict=True)]
            ratio = min(peer for peer in peers if not math.isnan(peer)) / ours
            speed_ups.setdefault(case.group, {})[case.name] = ratio
            cells = ["-" if math.isnan(taken) else f"{taken * 1e6:.2f}" for taken in times]
            print("".join(f"{cell:>11}" for cell in cells), f"{ratio:9.2f}x")
    return speed_ups


def report_models(names: list[str], rounds: int, setting: str, path: Path) -> None:
    if cases := [name for name in names if name != replay.NAME]:
        title = f"Speed-up over eager PyTorch (float32, {setting})"
        chart.draw_models(models.report(cases, rounds), title, path)
        print(f"\nThe chart of the models is {path}")
    if replay.NAME in names:
        replay.report(rounds)


def main() -> None:
    groups = [*dict.fromkeys(case.group for case in CASES), "streaming", "models", "pretrained"]
    parser = argparse.ArgumentParser(prog="build.py bench", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(groups)}; default: all but sweep")
    parser.add_argument("--match", default="", help="only cases whose names match this pattern")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, default=HERE.parent / "build/benchmark.png")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"there is no group {unknown.pop()!r}; choose from {', '.join(groups)}")
    wanted = options.groups or set(groups) - {"sweep"}
    numbers = [
        i
        for i, case in enumerate(CASES)
        if case.group in wanted and re.search(options.match, case.name)
    ]
    names = [*model_cases.CASES, replay.NAME] if "models" in wanted else []
    chosen_models = models.matching(names, options.match)
    # `models --match MiniLM` finds a pretrained model too, if it can mean nothing else.
    downloads = "pretrained" in wanted or ("models" in wanted and not chosen_models)
    chosen_pretrained = models.matching(pretrained.CASES if downloads else [], options.match)
    weights = streaming.matching(options.match) if "streaming" in wanted else []
    if not (numbers or chosen_models or chosen_pretrained or weights) or options.rounds < 1:
        parser.error("nothing to time")

    options.chart.parent.mkdir(parents=True, exist_ok=True)
    setting = "{isa}, {threads} threads".format_map(tft.info())
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        print(f"tftensor on {setting}. {machine.describe()}")
        if weights:
            streaming.report(weights, options.rounds, machine)
    if not options.groups and not options.match:
        footprint.report()
    if chosen_models:
        beside = options.chart.with_stem(f"{options.chart.stem}-models")
        report_models(chosen_models, options.rounds, setting, beside if numbers else options.chart)
    if chosen_pretrained:
        models.report_pretrained(chosen_pretrained, options.rounds)
    if not numbers:
        return
    speed_ups = measure(numbers, options.rounds)
    print("\n| group | cases | geomean | worst |\n| --- | --- | --- | --- |")
    for group, ratios in speed_ups.items():
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(f"| {group} | {len(ratios)} | {mean:.2f}x | {ratios[worst]:.2f}x ({worst}) |")
    chart.draw(
        speed_ups, f"Speed-up over the faster of NumPy and PyTorch ({setting})", options.chart
    )
    print(f"\nThe chart is {options.chart}")


if __name__ == "__main__":
    main()
