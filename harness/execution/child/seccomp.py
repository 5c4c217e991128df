"""Seccomp filters, and the one that refuses what Landlock does not see on this kernel."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import linux, metadata
from .linux import CALLS

if TYPE_CHECKING:
    Steps = list[tuple[int, int, int, int]]  # Classic BPF: an operation, two jumps and a constant.

_LOAD, _EQUALS, _AT_LEAST, _HAS, _MASK, _GIVE = 0x20, 0x15, 0x35, 0x45, 0x54, 0x06
_ALLOW, NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SUCCEED, _REFUSE, _FORBID, _ABSENT = (
    _FAIL | code for code in (0, errno.EACCES, errno.EPERM, errno.ENOSYS)
)
# These reach an object of the whole system, or another process, by a mere number or name.
_NEVER = """shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open
mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr add_key request_key keyctl
io_uring_setup open_by_handle_at bpf syslog perf_event_open kcmp process_madvise process_mrelease
migrate_pages move_pages"""
# Their first argument says what the second one names. This value is for one process.
ONE_PROCESS = {"setpriority": 0, "ioprio_set": 1}
SCHEDULING = (*ONE_PROCESS, *(f"sched_set{x}" for x in ("param", "scheduler", "affinity", "attr")))
SIGNALLING = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
# The families of ioctl that belong to file systems, and need no write access to change a file.
# From the kernel's ioctl-number.rst: ext4 and the VFS, XFS, FAT, Btrfs, Ceph, F2FS and others.
_FILE_SYSTEMS = (*b"fvXrnolOh", 0x83, 0x94, 0x97, 0xBC, 0xCD, 0xCF, 0xF5)
_LOCAL, _STREAM, _PACKETS, _SOCKET_TYPE = 1, 1, 5, 0xF
_INTERNET = (2, 10)  # IPv4 and IPv6.
_SET_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}  # Who gets SIGIO, or any other.


def on(name: str, *parts: Steps) -> Steps:
    """For one call, where this machine has it. Unless a part gives an action, it is allowed."""
    body = [step for part in (*parts, give(_ALLOW)) for step in part]
    return [(_EQUALS, 0, len(body), CALLS[name]), *body] if name in CALLS else []


def give(action: int) -> Steps:
    return [(_GIVE, 0, 0, action)]


def _argument(index: int, mask: int = -1, *, upper: bool = False) -> Steps:
    return [(_LOAD, 0, 0, 16 + 8 * index + 4 * upper), (_MASK, 0, 0, mask)]


def _among(values: Iterable[int], action: int) -> Steps:
    return [step for value in values for step in ((_EQUALS, 0, 1, value), *give(action))]


def _unless(value: int, action: int) -> Steps:
    return [(_EQUALS, 1, 0, value), *give(action)]


def allow_with_flag(index: int, flag: int) -> Steps:
    return [*_argument(index), (_HAS, 0, 1, flag), *give(_ALLOW)]


def allow_with(index: int, value: int) -> Steps:
    return _argument(index) + _among([value], _ALLOW)


def allow_unless(index: int, value: int) -> Steps:
    return _argument(index) + _unless(value, _ALLOW)


def allow_on_itself(name: str) -> Steps:
    """For a call that names a process, where 0 is the caller."""
    return allow_with(1 if name in ONE_PROCESS else 0, 0)


def install(rules: Iterable[Steps], flags: int = 0) -> int:
    steps = [(_LOAD, 0, 0, 4), *_unless(linux.ARCHITECTURE, _REFUSE), (_LOAD, 0, 0, 0)]
    steps += [(_AT_LEAST, 0, 1, 0x40000000), *give(_REFUSE)]  # x32 calls
    steps += [step for rule in (*rules, give(_ALLOW)) for step in rule]
    packed = b"".join(struct.pack("HBBI", *step[:3], step[3] & 0xFFFFFFFF) for step in steps)
    code = ctypes.create_string_buffer(packed)
    return linux.call("seccomp", 1, flags, struct.pack("HP", len(steps), ctypes.addressof(code)))


def refuse_what_reaches_out(active: list[str], *, forking: bool) -> None:
    """`active` names the guards. With an account there is a bookkeeper, to decide some calls."""
    abi, watched = linux.landlock_abi(), "account" in active
    parts: list[tuple[str, Steps]] = [(name, give(_REFUSE)) for name in _NEVER.split()]
    if not forking:  # With no server to adopt orphans, they must stay in the group that is killed.
        parts += [(name, give(_SUCCEED)) for name in ("setpgid", "setsid")]
    if "files" in active:
        parts += _for_files(abi, watched)
    if "network" in active:
        parts += _for_network(watched, "loopback" in active)
    if "signals" not in active or abi < linux.SIGNAL_ABI:
        parts += _for_signals(forking)
    # A limit of no CPU time kills as surely as a signal.
    setting = _argument(2) + _unless(0, _FORBID) + _argument(2, upper=True) + _unless(0, _FORBID)
    parts.append(("prlimit64", allow_on_itself("prlimit64") + setting))
    parts += [(name, _argument(0) + _unless(one, _FORBID)) for name, one in ONE_PROCESS.items()]
    if not watched:
        parts += [(name, allow_on_itself(name) + give(_FORBID)) for name in SCHEDULING]
    by_call: dict[str, list[Steps]] = {}
    for name, steps in parts:
        by_call.setdefault(name, []).append(steps)
    install(on(name, *steps) for name, steps in by_call.items())


def _for_files(abi: int, watched: bool) -> list[tuple[str, Steps]]:
    # These are new, so whoever calls them can fall back on those that the bookkeeper knows.
    parts = [(name, give(_ABSENT)) for name in ("setxattrat", "removexattrat", "file_setattr")]
    if not watched:
        parts += [(name, give(_FORBID)) for name in metadata.CALLS]
    families = _among((family << 8 for family in _FILE_SYSTEMS), _FAIL | errno.EOPNOTSUPP)
    parts.append(("ioctl", _argument(1, 0xFF00) + families))
    if abi < linux.DEVICE_ABI:
        # The access mode 3 neither reads nor writes, so Landlock lets it open anything.
        modes = [os.O_ACCMODE, os.O_ACCMODE | os.O_TRUNC]
        modes += [os.O_RDONLY | os.O_TRUNC] * (abi < linux.TRUNCATE_ABI)
        for name, flags in (("open", 1), ("openat", 2)):
            parts.append((name, _argument(flags, modes[1]) + _among(modes, _REFUSE)))
        parts.append(("openat2", give(_ABSENT)))  # A filter cannot see its flags.
    if abi < linux.TRUNCATE_ABI and not watched:
        parts.append(("truncate", give(_REFUSE)))
    return parts


def _for_network(watched: bool, loopback: bool) -> list[tuple[str, Steps]]:
    # asyncio needs a connected pair, but a datagram pair could send to any local socket.
    pair = _argument(1, _SOCKET_TYPE) + _among((_STREAM, _PACKETS), _ALLOW) + give(_REFUSE)
    single = _argument(0)
    if loopback:  # In a network of its own, these lead nowhere else.
        single += _among(_INTERNET, _ALLOW)
    if watched:  # A local stream is of no use until the bookkeeper binds or connects it.
        single += _unless(_LOCAL, _REFUSE) + _argument(1, _SOCKET_TYPE) + _among([_STREAM], _ALLOW)
    return [("socketpair", pair), ("socket", single + give(_REFUSE))]


def _for_signals(forking: bool) -> list[tuple[str, Steps]]:
    """Leave only the signals whose target a filter can see, and none for the fork server."""
    parts = [(name, _argument(1) + _among(ways, _FORBID)) for name, ways in _SET_OWNER.items()]
    parts.append(("pidfd_send_signal", give(_ABSENT)))
    targets = [-1]  # Every process.
    if forking:
        targets += [leader := os.getpid(), -leader]
        parts.append(("setpgid", _argument(1) + _among([leader], _FORBID)))
    return parts + [(name, _argument(0) + _among(targets, _FORBID)) for name in SIGNALLING]
