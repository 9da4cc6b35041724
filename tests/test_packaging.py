"""Each way to install gives a package that works outside the checkout."""

import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import ROOT, run, run_python

pytestmark = pytest.mark.packaging

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir")


@pytest.fixture
def checkout(tmp_path):
    """A copy of the sources, under a name with a space."""
    ignored = shutil.ignore_patterns(".*", "build", "dist", "_lib", "__pycache__", "*.egg-info")
    return Path(shutil.copytree(ROOT, tmp_path / "my checkout", ignore=ignored))


def with_objects(checkout):
    """Spares the compiling: the copies keep their times, and commands use relative paths."""
    shutil.copytree(ROOT / "build/release/objects", checkout / "build/release/objects")
    return checkout


def install_and_use(source, tmp_path):
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--target", site, source, cwd=tmp_path)
    code = "print((tft.ones(3) @ tft.ones(3)).item(), tft.info()['library'], tft.get_include())"
    value, library, include = run_python(code, cwd=tmp_path, PYTHONPATH=str(site)).split()
    assert value == "3.0"
    assert Path(library).is_relative_to(site)
    assert (Path(include) / "libtensor.h").exists()
    assert (site / "tftensor/py.typed").exists()


def make_sdist(checkout):
    code = "from setuptools import build_meta; print(build_meta.build_sdist('dist'))"
    run(sys.executable, "-c", code, cwd=checkout)
    return next(checkout.glob("dist/*.tar.gz"))


def test_a_folder(checkout, tmp_path):
    install_and_use(with_objects(checkout), tmp_path)


def test_a_wheel(checkout, tmp_path):
    run(*PIP, "wheel", *OFFLINE, with_objects(checkout), cwd=tmp_path)
    (wheel,) = tmp_path.glob("tftensor-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"tftensor"}
    install_and_use(wheel, tmp_path)


def test_an_sdist_holds_every_source_and_nothing_built(checkout):
    run(sys.executable, "build.py", cwd=with_objects(checkout))
    with tarfile.open(make_sdist(checkout)) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    sources = [*ROOT.glob("libtensor/**/*.*"), *ROOT.glob("buildtools/*.py"), ROOT / "build.py"]
    assert {str(path.relative_to(ROOT)) for path in sources} <= names
    assert not [name for name in names if ".so" in name or name.endswith(".o")]


@pytest.mark.full
def test_an_sdist(checkout, tmp_path):
    install_and_use(make_sdist(checkout), tmp_path)


@pytest.mark.full
def test_a_git_url(checkout, tmp_path):
    repository = checkout.rename(tmp_path / "repository")
    identity = ("-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Add everything"]):
        run("git", *command, cwd=repository)
    install_and_use(f"git+{repository.as_uri()}", tmp_path)


def test_compiling_is_incremental(checkout):
    def build(**variables):
        return run(sys.executable, "build.py", cwd=checkout, **variables)

    checkout = with_objects(checkout.rename(checkout.with_name("a user's checkout")))
    assert "Compiling" not in build()
    (checkout / "libtensor/src/cpu/conv_staging.h").touch()
    sources = (checkout / "libtensor/src").rglob("*.c")
    headers = r"cpu/conv_(staging|methods)\.h"  # the second includes the first
    includers = sum(bool(re.search(headers, source.read_text())) for source in sources)
    assert f"Compiling {includers} files" in build()
    assert "Compiling" not in build()
    assert "no-such-flag" in build(CFLAGS="--no-such-flag", succeeds=False)
    assert "'no-such-cc' is missing" in build(CC="no-such-cc", succeeds=False)


def test_a_users_own_environment_is_kept(checkout):
    """Its programs are stand-ins that print their arguments, so nothing is installed."""
    (checkout / ".venv/bin").mkdir(parents=True)
    for name in ("python", "pip", "own"):
        (checkout / ".venv/bin" / name).symlink_to(shutil.which("echo"))
    code = "from buildtools.shell import environment; environment()"
    assert "-m pip install" in run(sys.executable, "-c", code, cwd=checkout)
    assert (checkout / ".venv/bin/own").exists()
