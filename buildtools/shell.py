"""Running commands in the checkout, and the virtual environment that some of them need."""

import configparser
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
VENV = ROOT / ".venv"


def words_of(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable) or default)


def run(command: Sequence[object], **variables: str) -> None:
    """Run a command in the checkout, and stop with its status if it fails."""
    words = [str(word) for word in command]
    status = subprocess.run(words, cwd=ROOT, env=os.environ | variables, check=False).returncode
    if status != 0:
        sys.exit(f"build.py: {shlex.join(words)[:200]} failed with status {status}")


def environment(*extras: str) -> Path:
    """The Python of .venv, with the package's requirements and those of its extras installed."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = [config["options"]["install_requires"]]
    lists += [config["options.extras_require"][extra] for extra in extras]
    wanted = {line for text in lists for line in text.splitlines() if line}
    python, record = VENV / "bin/python", VENV / "installed.txt"
    if not python.exists():  # one that works is kept, since it may be the user's own
        run([sys.executable, "-m", "venv", "--clear", VENV])
    installed = set(record.read_text().splitlines()) if record.exists() else set()
    if missing := sorted(wanted - installed):
        print("Installing", *missing, "in .venv", flush=True)
        if not (VENV / "bin/pip").exists():
            run([python, "-m", "ensurepip", "--default-pip"])
        run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *missing])
        record.write_text("\n".join(sorted(installed | wanted)))
    return python
