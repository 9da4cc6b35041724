"""Replacing a file all at once."""

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A new file, which takes the path's place only when the block ends without an exception."""
    target = os.path.realpath(path)  # a link keeps pointing to the file
    draft = os.path.join(os.path.dirname(target), f".tftensor-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(target):
                if not os.access(target, os.W_OK):  # a rename would not mind
                    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
                os.fchmod(file.fileno(), os.stat(target).st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(file.fileno())  # else a power cut could leave the name on an empty file
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None  # not the draft's name
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
