"""Reading users' files, within a size limit and in the encodings that editors and shells write."""

import codecs
import os
from pathlib import Path
from typing import BinaryIO

from harness.values.errors import InputError

MAX_FILE_BYTES = 64 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with open(path, "rb") as file:
            _require_within(os.fstat(file.fileno()).st_size, str(path), limit)
            return read_stream(file, str(path), limit)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{str(path)!r}: cannot be read: {error}") from None


def read_stream(stream: BinaryIO, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 16):
        chunks.append(chunk)
        size += len(chunk)
        _require_within(size, name, limit)
    return b"".join(chunks)


def _require_within(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name}: larger than the limit of {limit >> 20:,} MiB")


def encoding_of(content: bytes) -> str:
    """UTF-8 unless a byte-order mark, or the zero half of an ASCII letter, says otherwise."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    if len(content) >= 2 and (content[0] == 0) != (content[1] == 0):
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode(content: bytes, name: str, errors: str = "strict") -> str:
    encoding = encoding_of(content)
    try:
        return content.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        kind = encoding.upper().removesuffix("-SIG")
        raise InputError(f"{name}: line {line}: not valid {kind}; save it as UTF-8") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))
