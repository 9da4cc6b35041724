"""Measure what tftensor costs when it is not computing, and how it shares a crowded machine."""

import os
import subprocess
import sys
import time

import tftensor as tft

IMPORT = """
import time, numpy
start = time.perf_counter()
import tftensor
print(time.perf_counter() - start)
"""

# Steps of tens of microseconds, where threads that wait for each other suffer most.
WORK = """
import time, tftensor as tft
x, m = tft.rand([200_000]), tft.rand([128, 128])
time.sleep(0.3)
rounds, end = 0, time.monotonic() + 2
while time.monotonic() < end:
    (x * 2).exp().sum(), m @ m
    rounds += 1
print(rounds / 2)
"""


def at_once(code: str, count: int) -> list[float]:
    command = [sys.executable, "-c", code]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    return [float(process.communicate()[0]) for process in processes]


def idle_share() -> float:
    tft.ones(10**7).sum()
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(1)
    return time.process_time() - before


def report() -> None:
    crowd = 2 * tft.get_num_threads()
    alone, crowded = (sum(at_once(WORK, count)) for count in (1, crowd))
    print(f"Library size: {os.path.getsize(tft.info()['library']) / 1e6:.1f} MB")
    print(f"Import, after NumPy's: {min(at_once(IMPORT, 1)[0] for _ in range(7)) * 1e3:.0f} ms")
    print(f"CPU use when idle: {idle_share():.2%}")
    print(f"Throughput of {crowd} processes at once: {crowded / alone:.2f}x that of one")
