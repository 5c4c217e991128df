"""Writing files so that an interruption or a full disk leaves the old content or the new."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has finished."""
    if path.exists() and not path.is_file():  # /dev/stdout and the like cannot be replaced.
        with path.open("wb") as device:
            yield device
        return
    final = path.resolve()
    partial = final.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        unnamed = _open_unnamed(final.parent)
        with unnamed or partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed:
                # A directory descriptor makes Python call linkat, which follows the /proc link.
                os.link(f"/proc/self/fd/{file.fileno()}", partial, src_dir_fd=file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(final, partial)
        partial.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """On Linux, a file without a name yet, of which even SIGKILL leaves nothing."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None
