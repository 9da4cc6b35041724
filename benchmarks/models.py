"""Time training steps and pretrained models beside eager PyTorch, and compare their memory.

For each case, each library has a process of its own and all cores, and they take turns. A time is
the lowest of the rounds' medians. Memory is the peak of what is resident: in the whole process, and
above what it held once the libraries were imported. Both start from the same weights, and a case
whose results differ gets no figure.
"""

import contextlib
import importlib
import json
import re
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pretrained

LIBRARIES = ("torch", "tftensor")
TRAINING = {
    "Adam step, 784-512-512-10, batch 128": ((784, 512, 512, 10), 128),
    "Adam step, 64-32-10, batch 32": ((64, 32, 10), 32),
}
SECONDS_A_ROUND, SAMPLES = 0.5, 5
FLAT_STEPS = 10_000  # over which memory must not grow


def training_step(xp: Any, widths: tuple[int, ...], batch: int) -> Callable[[], Any]:
    """The same code serves both libraries. New random batches keep the gradients from vanishing."""
    rng = np.random.default_rng(0)
    layers = [part for pair in pairwise(widths) for part in (xp.nn.Linear(*pair), xp.nn.ReLU())]
    model = xp.nn.Sequential(*layers[:-1])
    for weights in model.state_dict().values():
        drawn = rng.standard_normal(weights.shape, np.float32)
        weights.copy_(xp.from_numpy(drawn * weights.shape[-1] ** -0.5))
    inputs = [xp.tensor(rng.standard_normal((batch, widths[0]), np.float32)) for _ in range(4)]
    labels = [xp.tensor(rng.integers(0, widths[-1], batch)) for _ in range(101)]
    optimizer, taken = xp.optim.Adam(model.parameters()), 0

    def step() -> float:
        nonlocal taken
        taken += 1
        optimizer.zero_grad()
        loss = xp.nn.functional.cross_entropy(model(inputs[taken % 4]), labels[taken % 101])
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def work(library: str, case: str) -> None:
    """Answers each line of input with a line of JSON."""
    xp = importlib.import_module(library)
    if case in TRAINING:
        xp.optim.Adam(xp.nn.Linear(1, 1).parameters())  # PyTorch imports more for the first one
        load: pretrained.Loader = partial(training_step, xp, *TRAINING[case])
    else:
        importlib.import_module("huggingface_hub.utils").disable_progress_bars()
        load = pretrained.CASES[case](xp)
    imported = megabytes("VmRSS")
    call = load()
    for line in sys.stdin:
        if line == "results\n":
            answer = np.array([call() for _ in range(5 if case in TRAINING else 1)]).tolist()
        elif line == "time\n":
            number = max(
                1, int(SECONDS_A_ROUND / SAMPLES / min(timeit.repeat(call, number=1, repeat=2)))
            )
            answer = statistics.median(timeit.repeat(call, number=number, repeat=SAMPLES)) / number
            time.sleep(0.3)  # PyTorch's threads spin for a while, and would slow the next library
        elif line == "memory\n":
            answer = [megabytes("VmHWM"), megabytes("VmHWM") - imported]
        else:
            before = megabytes("VmRSS")
            timeit.timeit(call, number=int(line))
            answer = [before, megabytes("VmRSS")]
        print(json.dumps(answer), flush=True)


def ask(worker: "subprocess.Popen[str]", question: object) -> Any:
    assert worker.stdout
    print(question, file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline() or sys.exit("a model's process failed"))


def measure(case: str, rounds: int) -> None:
    pipes: dict[str, Any] = {"text": True, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen([sys.executable, __file__, name, case], **pipes))
            for name in LIBRARIES
        ]
        expected, actual = (ask(worker, "results") for worker in workers)
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-5, err_msg=case)
        turns = [[ask(worker, "time") for worker in workers] for _ in range(rounds)]
        theirs, ours = (min(column) * 1e3 for column in zip(*turns, strict=True))
        memory = " | ".join("{:.0f} ({:.1f})".format(*ask(worker, "memory")) for worker in workers)
        print(
            f"| {case} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.2f}x | {memory} |", flush=True
        )
        if case in TRAINING:
            before, after = ask(workers[1], FLAT_STEPS)
            print(
                f"|   tftensor over {FLAT_STEPS} more steps | | | | | {before:.1f} to {after:.1f} |"
            )


def matching(pattern: str) -> list[str]:
    return [case for case in (*TRAINING, *pretrained.CASES) if re.search(pattern, case)]


def report(cases: list[str], rounds: int) -> None:
    print("| model | PyTorch, ms | tftensor, ms | speed-up | PyTorch, MB | tftensor, MB |")
    print("| --- " * 6 + "|", flush=True)
    for case in cases:
        measure(case, rounds)


if __name__ == "__main__":
    work(*sys.argv[1:])
