"""usage: python -m tftensor.torch (SCRIPT | -m MODULE) [ARGUMENT ...]

Runs a program in which `import torch` means tftensor.torch.
"""

import os
import runpy
import sys

from ._importing import take_the_name_torch


def main(arguments: list[str]) -> None:
    is_module = arguments[:1] == ["-m"]
    sys.argv[:] = arguments[is_module:]
    if sys.argv[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(__doc__.splitlines()[0])
    take_the_name_torch()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    elif os.path.exists(sys.argv[0]):
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        sys.exit(f"tftensor.torch: there is no script {sys.argv[0]}")


if __name__ == "__main__":
    main(sys.argv[1:])
