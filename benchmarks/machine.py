"""What this machine can do at best, as limits.c measures it."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tftensor as tft


class Limits(NamedTuple):
    read: float  # GB/s
    copy: float  # GB/s
    flops: float  # GFLOP/s in float32


@contextmanager
def gauge() -> Iterator[Callable[[], Limits]]:
    """Gives a function that measures the limits anew, since they move with the host's load."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("limits.c"), Path(folder) / "limits"
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-pthread"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        command = [str(program), str(tft.get_num_threads())]
        yield lambda: Limits(*map(float, subprocess.check_output(command).split()))
