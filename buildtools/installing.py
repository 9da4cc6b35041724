"""Installing the C library."""

import os
import shutil
from pathlib import Path

from .compiling import HEADER, Variant, compile_archive, compile_library, soname, version
from .shell import ROOT

_TEMPLATES = {
    "libtensor.pc": "lib/pkgconfig",
    "libtensor-config.cmake": "lib/cmake/libtensor",
    "libtensor-config-version.cmake": "lib/cmake/libtensor",
}


def install(prefix: Path) -> None:
    """No installed file names the prefix, so the tree can be moved. DESTDIR goes before it."""
    top = Path(os.environ.get("DESTDIR", "") + str(prefix.expanduser().absolute()))
    shared, archive = compile_library(Variant()), compile_archive(Variant())
    release = ".".join(version())

    def cleared(name: str) -> Path:
        path = top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a running process may have the old one mapped
        return path

    shutil.copyfile(HEADER, cleared(f"include/{HEADER.name}"))
    shutil.copyfile(archive, cleared(f"lib/{archive.name}"))
    shutil.copy(shared, cleared(f"lib/{shared.name}.{release}"))
    cleared(f"lib/{soname()}").symlink_to(f"{shared.name}.{release}")
    cleared(f"lib/{shared.name}").symlink_to(soname())
    for name, folder in _TEMPLATES.items():
        text = (ROOT / f"libtensor/packaging/{name}.in").read_text()
        text = text.replace("@VERSION@", release).replace("@MAJOR@", version()[0])
        cleared(f"{folder}/{name}").write_text(text)
    print(f"Installed libtensor {release} in {top}")
