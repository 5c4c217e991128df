"""Keeps the account of the files that a child and its descendants use, in any language.

A seccomp filter has each call that names a path wait for the bookkeeper, which is the fork server's
parent. It notes the path and lets the call go on, for Landlock to decide. A file beside the program
is closed by Landlock, so where the rule opens it the bookkeeper opens it and hands it over. No
folder is walked, and a child that changes a path meanwhile gains nothing. So it is with /proc,
of which a program gets its own processes and not the others.

Children inherit the filter, so one that names no path costs nothing.
"""

from __future__ import annotations

import fcntl
import json
import marshal
import os
import re
import resource
import select
import socket
import struct
from contextlib import suppress
from typing import Any, NoReturn

from . import errands, family, files, linux, seccomp
from .notices import Notice, opened, resolved

_SET_FLAGS = 0x40082104
_ROUND = struct.Struct("Qi")  # Its number, and its child.
_NEW_LISTENER, _KILLABLE = 8, 32
_DESCRIPTORS = socket.SOL_SOCKET, socket.SCM_RIGHTS
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WATCHED = """open openat openat2 stat lstat newfstatat statx access faccessat faccessat2 readlink
readlinkat chdir execve execveat"""
# An argument and its flag, with which a call reads nothing: O_PATH and AT_EMPTY_PATH.
_HARMLESS = {"openat": (2, os.O_PATH), "newfstatat": (3, 0x1000), "statx": (2, 0x1000)}
_UNSTAMPED = ("/proc/", "/dev/fd/", "/dev/std")  # What these mean depends on who asks, and when.
_COMPILED = re.compile(r"(.*)/__pycache__/([^/.]+)[^/]*\.pyc")


def _listen(active: list[str], flags: int = 0) -> int:
    exempt = {name: seccomp.allow_with_flag(*harmless) for name, harmless in _HARMLESS.items()}
    exempt["newfstatat"] += seccomp.allow_with(0, files.UNWATCHED)
    exempt["ioctl"] = seccomp.allow_unless(1, errands.OPEN_TERMINAL)
    exempt.update({name: seccomp.allow_on_itself(name) for name in seccomp.SCHEDULING})
    names = [*_WATCHED.split(), *errands.calls(active)]
    rules = (seccomp.on(name, exempt.get(name, []), seccomp.give(seccomp.NOTIFY)) for name in names)
    return seccomp.install(rules, _NEW_LISTENER | flags)


def possible() -> bool:
    """Whether a child may have a listener, and its parent may read its memory."""
    ours, theirs = socket.socketpair()
    if (pid := os.fork()) == 0:
        with suppress(OSError):
            ours.close()
            linux.drop_privileges()
            theirs.send(b"%d" % _listen([]))
            theirs.recv(1)
        os._exit(0)
    theirs.close()
    try:
        with ours, open(f"/proc/{pid}/mem", "rb"):
            return bool(ours.recv(16)) and linux.landlock_abi() > 0
    except OSError:
        return False
    finally:
        os.kill(pid, 9)
        os.waitpid(pid, 0)


class Ledger:
    """The fork server's side. Making one splits the process, and only the server returns."""

    def __init__(self, policy: dict[str, Any]) -> None:
        self._child, self._entries = linux.memory_file(), linux.memory_file()
        self._round = self._told = 0
        self._room = resource.getrlimit(resource.RLIMIT_FSIZE)[
            0
        ]  # `ulimit -f` holds for these too.
        fcntl.fcntl(self._entries, fcntl.F_SETFL, os.O_APPEND)
        ours, theirs = socket.socketpair()
        if server := os.fork():
            theirs.close()
            os.closerange(3, min(self._child, ours.fileno()))  # The harness's end is the server's.
            _Bookkeeper(policy, server, self._child, self._entries).serve(ours)
        linux.drop_privileges()  # Only the bookkeeper changes owners and modes for root.
        with ours:
            # Linux 5.19 brought both this flag and that ABI.
            flags = _KILLABLE * (linux.landlock_abi() >= linux.MOVE_ABI)
            listener = _listen(policy["guards"], flags)
            # Until this is sent, to name a file is to wait for ever.
            theirs.sendmsg([b"."], [(*_DESCRIPTORS, struct.pack("i", listener))])
            os.close(listener)
        self._alive = theirs.detach()
        linux.die_with_parent()

    def introduce(self, job: dict[str, Any]) -> None:
        """In the child, before any of the program's code has run."""
        about = job["roots"], job["read"], job["listed"], job["kind"]
        os.pwrite(self._child, _ROUND.pack(self._round, os.getpid()) + marshal.dumps(about), 0)
        os.close(self._child)
        os.close(self._entries)
        os.close(self._alive)

    def entries(self, *, last: bool) -> bytes:
        """What is new since they were last asked for: lines of [column, key, value]."""
        self._round += last
        if not (size := os.lseek(self._entries, 0, os.SEEK_END)):
            return b""
        lines = os.pread(self._entries, size - self._told, self._told)
        lines += b"\ncut short" * (size == self._room)
        self._told = 0 if last else size
        if last:
            os.ftruncate(self._entries, 0)
        return lines


class _Bookkeeper:
    def __init__(self, policy: dict[str, Any], server: int, child: int, entries: int) -> None:
        self._server, self._errands = server, errands.Errands(policy, server)
        self._policy, self._rule = policy, files.Rule(policy["closed"])
        self._granted = set(map(os.path.realpath, policy["read"] + policy["write"]))
        self._about, self._entries, self._scratch = child, entries, os.getcwd()
        self._round = b""
        # What the machine's /tmp lends to the program's own, if it has one.
        self._kept = {*policy["kept_in_tmp"], self._scratch} if "kept_in_tmp" in policy else set()

    def serve(self, channel: socket.socket) -> NoReturn:
        try:
            linux.adopt_orphans()  # Should the server be killed, its child still ends.
            [(_, _, sent)] = channel.recvmsg(1, socket.CMSG_LEN(4))[1]
            [listener] = struct.unpack("i", sent)
            with suppress(OSError):  # From Linux 6.6, caller and bookkeeper take turns on one core.
                fcntl.ioctl(listener, _SET_FLAGS, 1)
            poll = select.poll()
            poll.register(listener, select.POLLIN)
            poll.register(channel, select.POLLIN)  # It closes when the server exits.
            while all(
                ready == listener and events & select.POLLIN for ready, events in poll.poll()
            ):
                with suppress(OSError):  # The caller has died.
                    self._answer(Notice(listener))
            os.waitpid(self._server, 0)
            family.kill_orphans()
        finally:
            os._exit(0)

    def _answer(self, notice: Notice) -> None:
        if notice.pid == self._server or not self._meet_child():
            notice.go_on()
        elif errand := self._errands.handlers.get(notice.call):
            with errands.answered(notice):
                errand(notice)
        else:
            try:
                self._watch(notice)
            except (OSError, OverflowError):
                self._enter("doubts", "a use of a file could not be seen", True)
                notice.go_on()

    def _watch(self, notice: Notice) -> None:
        path = notice.next_path()
        flags = notice.next_open_flags() if notice.call.startswith("open") else None
        if (flags or 0) & _WRITING:
            self._enter("wrote", "", True)
        creating = bool((flags or 0) & os.O_CREAT)
        if flags is not None and (own := self._errands.own_memory(path, creating=creating)):
            with errands.answered(notice):
                self._errands.open(notice, own, flags)
        elif real := self._note(notice, path, flags):
            kept = (flags or 0) & (os.O_DIRECTORY | os.O_NONBLOCK)
            with opened(real, os.O_NOFOLLOW | kept) as descriptor:
                notice.finish(notice.give(descriptor, flags or 0))
        else:
            notice.go_on()

    def _meet_child(self) -> bool:
        if (head := os.pread(self._about, _ROUND.size, 0)) != self._round:
            self._round, self._child = head, _ROUND.unpack(head)[1]
            about = os.pread(self._about, os.fstat(self._about).st_size, _ROUND.size)
            roots, read, listed, kind = marshal.loads(about)
            self._job = roots, {*self._granted, *read}, {*self._policy["listed"], *listed}, kind
            self._entered: set[tuple[str, str]] = set()
        return bool(head)

    def _enter(self, column: str, key: str, value: object) -> None:
        if (column, key) not in self._entered:
            self._entered.add((column, key))
            with suppress(OSError):  # It is full, which the server will say.
                os.write(self._entries, json.dumps([column, key, value]).encode() + b"\n")

    def _note(self, notice: Notice, path: str, flags: int | None) -> str | None:
        """Enter one call in the account. Returns the file to open for it, if there is one."""
        runs, reads = notice.call.startswith("exec"), flags is not None and not flags & _WRITING
        if not path or (not (runs or reads) and ("stamps", path) in self._entered):
            return None
        real, name = resolved(path), os.path.normpath(path)
        if path.startswith(_UNSTAMPED) or files.is_below(real or "", "/proc"):
            return self._of_proc(notice.pid, name) if reads else None
        if self._is_its_own(real or name):
            return None
        self._enter("stamps", path, files.stamp(path))
        if real is None:
            return None
        if compiled := _COMPILED.fullmatch(path):  # Its source may have been looked at unwatched.
            self._enter("stamps", source := f"{compiled[1]}/{compiled[2]}.py", files.stamp(source))
        roots, granted, listed, kind = self._job
        allowed = files.is_among(real, granted)
        if not allowed and os.path.isdir(real):
            allowed = files.is_among(real, listed)
        why = None if allowed else self._why_closed(name, real, roots + self._policy["roots"])
        if why:
            if (runs or reads) and "__pycache__" not in real:  # Python then reads the source.
                self._enter("refused", real, why)
            return None
        if os.path.isdir(real):
            if reads:
                self._enter("stamps", files.LISTING + path, files.stamp(files.LISTING + path))
        elif "__pycache__" not in name:
            for inside in (p for p in (name, real) for root in roots if files.is_below(p, root)):
                self._enter("read", inside, True)
                break
            for interpreter in _interpreter_of(real) if runs else ():
                self._enter("stamps", interpreter, files.stamp(interpreter))
            if runs and not allowed and kind != "script" and os.access(real, os.X_OK):
                self._enter("tools", real, True)  # Only a new child can be given it to run.
                family.kill(self._child)
        return real if reads and not allowed else None

    def _is_its_own(self, path: str) -> bool:
        in_own_tmp = self._kept and files.is_below(path, files.TMP)
        if in_own_tmp and not files.is_among(path, self._kept):
            return True
        return files.is_below(path, self._scratch)

    def _of_proc(self, caller: int, path: str) -> str | None:
        """The file of /proc that a path means to the caller, unless it is another process's."""
        own = f"/proc/{family.process_of(caller)}"
        path = re.sub(r"^/proc/thread-self\b", f"{own}/task/{caller}", path)
        real = resolved(re.sub(r"^/proc/self\b", own, path)) or ""
        real = re.sub(rf"^/proc/{os.getpid()}\b", own, real)  # By a link, such as /proc/mounts.
        if not (real.startswith("/proc/") and os.path.isfile(real)):
            return None
        owner, _, name = real[len("/proc/") :].partition("/")
        # Whoever looks for its own children reads the `stat` of every process.
        if not owner.isdigit() or name == "stat" or family.descends(int(owner), self._server):
            return real
        if not files.is_among(real, self._job[1]):
            self._enter("refused", "/proc", "other processes' command lines are there")
        return None

    def _why_closed(self, name: str, real: str, roots: list[str]) -> str | None:
        why: str | None = "it lies outside the program's folder"
        for root in roots:
            linked = files.is_below(name, root) and resolved(name) == real
            if linked or files.is_below(real, root):
                why = why and self._rule.why_closed(real, os.path.realpath(root))
        return why


def _interpreter_of(executable: str) -> list[str]:
    """What a script's first line names, which the kernel opens unseen."""
    with suppress(OSError), open(executable, "rb") as file:
        line = file.readline(256)
        return list(map(os.fsdecode, line[2:].split()[:1])) if line.startswith(b"#!") else []
    return []
