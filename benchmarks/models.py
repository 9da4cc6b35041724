"""Time whole models beside eager PyTorch and ONNX Runtime, and compare their memory.

For each case, each contestant has a process of its own and all cores, and they take turns. A time
is the lowest of the rounds' medians. Memory is the peak of what is resident: in the whole process,
and above what it held once the libraries were imported. All start from the same weights, and a case
whose results differ from PyTorch's gets no figure.
"""

import contextlib
import json
import re
import statistics
import subprocess
import sys
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from model_cases import CASES, SMALL_STEP
from model_worker import CHECKED_CALLS

PEERS = {"torch": "PyTorch", "onnxruntime": "ONNX Runtime"}
OURS = ("tftensor", "compiled")
TOLERANCE = 1e-3  # of the largest result
FLAT_STEPS = 10_000  # over which memory must not grow

Workers = dict[str, "subprocess.Popen[str]"]
SpeedUps = dict[str, dict[str, dict[str, float]]]  # over PyTorch, by task, case and contestant


class Figures(NamedTuple):
    seconds: float
    first_seconds: float  # of the checked calls together
    peak: float  # in MB, as are the rest
    above_imports: float
    growth: float | None  # over FLAT_STEPS


@contextlib.contextmanager
def started(contestants: Iterable[str], as_torch: Container[str] = ()) -> Iterator[Workers]:
    script = str(Path(__file__).with_name("model_worker.py"))
    pipes: dict[str, Any] = {"text": True, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        workers = {}
        for name in contestants:
            runner = ["-m", "tftensor.torch"] if name in as_torch else []
            command = [sys.executable, *runner, script, name]
            workers[name] = stack.enter_context(subprocess.Popen(command, **pipes))
        yield workers


def answer(worker: "subprocess.Popen[str]") -> Any:
    assert worker.stdout
    return json.loads(worker.stdout.readline() or sys.exit("a model's process failed"))


def ask(worker: "subprocess.Popen[str]", question: object) -> Any:
    print(question, file=worker.stdin, flush=True)
    return answer(worker)


def check(results: list[Any], expected: list[Any], label: str) -> None:
    for actual, wanted in zip(map(np.array, results), map(np.array, expected), strict=True):
        tolerance = TOLERANCE * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual, wanted, 0, tolerance, equal_nan=False, err_msg=label)


def measure(case: str, workers: Workers, rounds: int) -> dict[str, Figures]:
    for worker in workers.values():
        print(case, file=worker.stdin, flush=True)
    for worker in workers.values():
        answer(worker)  # nothing is timed until all have loaded
    firsts = {name: ask(worker, "start") for name, worker in workers.items()}
    for name, first in firsts.items():
        check(first["results"], firsts["torch"]["results"], f"{case}: {name}")
    turns = [{name: ask(each, "time") for name, each in workers.items()} for _ in range(rounds)]
    figures = {}
    for name, worker in workers.items():
        peak, above_imports = ask(worker, "memory")
        growth = ask(worker, FLAT_STEPS) if case == SMALL_STEP and name in OURS else None
        best = min(turn[name] for turn in turns)
        figures[name] = Figures(best, firsts[name]["seconds"], peak, above_imports, growth)
        ask(worker, "")
    return figures


def matching(cases: Iterable[str], pattern: str) -> list[str]:
    return [case for case in cases if re.search(pattern, case)]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def milliseconds(seconds: float) -> str:
    return np.format_float_positional(seconds * 1e3, 3, fractional=False, trim="-")


def report_task(task: str, cases: list[str], workers: Workers, rounds: int) -> SpeedUps:
    """The speed-ups that it prints are over the fastest peer."""
    peers = {name: title for name, title in PEERS.items() if name in workers}
    print_head(
        f"{task}, ms", *peers.values(), "Eager", "Compiled", "Speed-up: eager", "compiled",
        "Capture", "MB: PyTorch", "compiled",
    )  # fmt: skip
    speed_ups, over_torch, notes = {}, {}, []
    for case in cases:
        figures = measure(case, workers, rounds)
        best, (eager, compiled) = min(figures[x].seconds for x in peers), (figures[x] for x in OURS)
        speed_ups[case] = best / eager.seconds, best / compiled.seconds
        over_torch[case] = {x: figures["torch"].seconds / figures[x].seconds for x in figures}
        del over_torch[case]["torch"]
        print_row(
            case,
            *(milliseconds(each.seconds) for each in figures.values()),
            *(f"{ratio:.2f}x" for ratio in speed_ups[case]),
            milliseconds(compiled.first_seconds - CHECKED_CALLS * compiled.seconds),
            *(f"{each.peak:.0f}" for each in (figures["torch"], compiled)),
        )
        if eager.growth is not None:
            notes.append(
                f"\nOver {FLAT_STEPS:,} more steps of the 64-32-10 network, memory grows by"
                f" {eager.growth:.1f} MB in eager mode and by {compiled.growth:.1f} MB compiled."
            )
    means = (statistics.geometric_mean(each) for each in zip(*speed_ups.values(), strict=True))
    print_row("Geomean", *[""] * len(workers), *(f"**{x:.2f}x**" for x in means), "", "", "")
    for note in notes:
        print(note)
    return {task: over_torch}


def report(cases: list[str], rounds: int) -> SpeedUps:
    inferring = [case for case in cases if not CASES[case].optimizer]
    training = [case for case in cases if CASES[case].optimizer]
    speed_ups: SpeedUps = {}
    with started((*(PEERS if inferring else ["torch"]), *OURS), as_torch=OURS) as workers:
        if inferring:
            speed_ups |= report_task("Inference", inferring, workers, rounds)
        if training:
            trainers = {name: workers[name] for name in ("torch", *OURS)}
            speed_ups |= report_task("Training", training, trainers, rounds)
    return speed_ups


def report_pretrained(cases: list[str], rounds: int) -> None:
    print_head("Pretrained, ms", "PyTorch", "tftensor", "Speed-up", "MB: PyTorch", "tftensor")
    with started(("torch", "tftensor")) as workers:
        for case in cases:
            theirs, ours = both = measure(case, workers, rounds).values()
            print_row(
                case,
                *(milliseconds(each.seconds) for each in both),
                f"{theirs.seconds / ours.seconds:.2f}x",
                *(f"{each.peak:.0f} ({each.above_imports:.0f})" for each in both),
            )
