"""What this machine can do at best, as limits.c measures it."""

import subprocess
from pathlib import Path

import tftensor as tft


class Machine:
    """Each call measures anew, since the limits move with the host's load."""

    def __init__(self, folder: Path) -> None:
        source, program = Path(__file__).with_name("limits.c"), folder / "limits"
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-pthread"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        self.command = [str(program), str(tft.get_num_threads())]

    def describe(self) -> str:
        read, copy, flops = subprocess.check_output(self.command, text=True).split()
        return f"This machine reads {read} GB/s, copies {copy} GB/s and peaks at {flops} GFLOP/s."

    def read_bandwidth(self) -> float:
        """In GB/s, at the best of 9 passes."""
        return float(subprocess.check_output([*self.command, "read"]))
