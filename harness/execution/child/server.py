"""The fork server. It never sees a program, an input or an answer, so no child inherits one.

Each round, it forks a child and hands that child's pipes to the harness. It then waits to be told
to end the child. When the harness dies, the socket closes, which has the same effect.
"""

import gc
import os
import socket
import struct
import time
from contextlib import suppress

from . import family, runner
from .guards import Guards

NUMBER = struct.Struct("i")
REPORT = struct.Struct("ii")  # An exit status, and the size of the entries that follow, or -1.
END_NOW, END_PATIENTLY, TELL = b"k", b"w", b"t"
_PATIENCE_SECONDS = 0.5


def serve(control: socket.socket, guards: Guards, acknowledged: bool) -> None:
    scratch, inside = os.getcwd(), os.open(".", os.O_RDONLY)  # Listing this wakes no bookkeeper.
    gc.collect()
    # With the heap's gaps filled, a child's new objects share a few pages instead of copying many.
    _filling = [bytes(size) for size in range(2, 480, 16) for _ in range(16_000 // (size + 33))]
    gc.freeze()  # A collection in a child would copy every page that holds an object.
    fresh = _metadata(inside)
    try:
        while _round(control, guards, inside, acknowledged):
            if _metadata(inside) != fresh or (os.listdir(inside) and not _empty(scratch)):
                break
    finally:
        _unlock(scratch)
        _empty(scratch)
        with suppress(OSError):
            os.rmdir(f"../{os.path.basename(scratch)}")  # Its own path may be a mount point.


def _round(control: socket.socket, guards: Guards, inside: int, acknowledged: bool) -> bool:
    requests, to_child = os.pipe()
    from_child, replies = os.pipe()
    printed, output = os.pipe()
    theirs = [to_child, from_child, printed]
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            for descriptor in (control.detach(), inside, *theirs):
                os.close(descriptor)
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            runner.run(guards, requests, replies)
        finally:
            os._exit(1)
    order = b""
    with suppress(ConnectionError):
        for descriptor in (requests, replies, output):
            os.close(descriptor)
        pipes = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("3i", *theirs)
        control.sendmsg([NUMBER.pack(pid)], [pipes])
        if acknowledged:
            control.recv(1)
        for descriptor in theirs:
            os.close(descriptor)
        while (order := control.recv(1)) == TELL:
            _report(control, 0, guards, last=False)
    _report(control, _end(pid, patiently=order == END_PATIENTLY), guards, last=True)
    return order in (END_NOW, END_PATIENTLY)


def _report(control: socket.socket, status: int, guards: Guards, *, last: bool) -> None:
    entries = guards.ledger.entries(last=last) if guards.ledger else b""
    with suppress(ConnectionError):
        control.sendall(REPORT.pack(status, len(entries) if guards.ledger else -1) + entries)


def _end(pid: int, *, patiently: bool) -> int:
    """End a child and all that it started. Patience lets it give its own exit status."""
    reaped = status = 0
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while patiently and time.monotonic() < deadline:
        reaped, status = os.waitpid(pid, os.WNOHANG)
        if reaped:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, 9)
            break
        time.sleep(0.0005)
    if not reaped:
        family.kill(pid)
        status = os.waitpid(pid, 0)[1]
    family.kill_orphans()
    return family.exit_code(status)


def _metadata(folder: int) -> object:
    """What a child can change of the folder itself. The next one then gets another."""
    status = os.fstat(folder)
    with suppress(OSError, AttributeError):  # Not every system has extended attributes.
        return status.st_mode, status.st_uid, status.st_gid, os.listxattr(folder)
    return status.st_mode, status.st_uid, status.st_gid


def _unlock(folder: str) -> None:
    """A child may have left folders that cannot be entered or changed."""
    with suppress(OSError, RecursionError):
        os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                _unlock(entry.path)


def _empty(folder: str) -> bool:
    """Remove what a child left, and say whether the next one can start clean."""
    if not os.listdir(folder):
        return True
    import shutil

    for entry in os.scandir(folder):
        with suppress(OSError, RecursionError):
            remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
            remove(entry.path)
    return not os.listdir(folder)
