"""The Linux system calls behind confinement: Landlock and capabilities, and the calls' numbers.

The numbers are those of the kernel's headers: linux/landlock.h, linux/seccomp.h, linux/prctl.h,
linux/audit.h, linux/capability.h, linux/sched.h, linux/sockios.h, asm/unistd_64.h and
asm-generic/unistd.h.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import socket
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl
_syscall.argtypes = [ctypes.c_long, *[ctypes.c_void_p] * 5]
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICES, _CONTROL_DEVICE = 1 << 6 | 1 << 11, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONTROL_DEVICE
_SCOPE_SIGNAL = 2
_NEW_USERS, _NEW_NETWORK, _SET_INTERFACE_FLAGS, _UP = 0x10000000, 0x40000000, 0x8914, 1
_OPEN_ANY_FILE, OWN_ANY_FILE = 1 << 1, 1 << 0 | 1 << 3  # CAP_DAC_OVERRIDE; CAP_CHOWN, CAP_FOWNER
# The first ABI at which Landlock deals with each. Below it, filters and the bookkeeper do.
MOVE_ABI, TRUNCATE_ABI, DEVICE_ABI, SIGNAL_ABI = 2, 3, 5, 6

# The calls that the filters treat specially, with their numbers on x86-64 and on AArch64.
_NUMBERS = """socket 41 198, socketpair 53 199, truncate 76 45, setpgid 109 154, setsid 112 157,
shmget 29 194, semget 64 190, msgget 68 186, mq_open 240 180, add_key 248 217, request_key 249 218,
keyctl 250 219, io_uring_setup 425 425, chmod 90 -, fchmod 91 52, fchmodat 268 53, chown 92 -,
fchown 93 55, lchown 94 -, fchownat 260 54, utime 132 -, utimes 235 -, futimesat 261 -,
utimensat 280 88, setxattr 188 5, lsetxattr 189 6, fsetxattr 190 7, removexattr 197 14,
lremovexattr 198 15, fremovexattr 199 16, fchmodat2 452 452, setxattrat 463 463,
removexattrat 466 466, file_setattr 469 469, seccomp 317 277, open 2 -, openat 257 56,
openat2 437 437, stat 4 -, lstat 6 -, newfstatat 262 79, statx 332 291, access 21 -,
faccessat 269 48, faccessat2 439 439, readlink 89 -, readlinkat 267 78, chdir 80 49,
execve 59 221, execveat 322 281, memfd_create 319 279, kill 62 129, tkill 200 130, tgkill 234 131,
rt_sigqueueinfo 129 138, rt_tgsigqueueinfo 297 240, pidfd_send_signal 424 424, prlimit64 302 261,
ioctl 16 29, fcntl 72 25, bind 49 200, connect 42 203, rename 82 -, renameat 264 38,
renameat2 316 276, link 86 -, linkat 265 37, unlink 87 -, unlinkat 263 35,
open_by_handle_at 304 265, shmat 30 196, shmctl 31 195, semop 65 193, semtimedop 220 192,
semctl 66 191, msgsnd 69 189, msgrcv 70 188, msgctl 71 187, mq_unlink 241 181, bpf 321 280,
syslog 103 116, perf_event_open 298 241, kcmp 312 272, process_madvise 440 440,
process_mrelease 448 448, migrate_pages 256 238, move_pages 279 239, setpriority 141 140,
ioprio_set 251 30, sched_setparam 142 118, sched_setscheduler 144 119, sched_setaffinity 203 122,
sched_setattr 314 274, unshare 272 97, pidfd_open 434 434, pidfd_getfd 438 438,
mq_timedsend 242 182, mq_timedreceive 243 183, mq_notify 244 184, mq_getsetattr 245 185,
mount 165 40, umount2 166 39, mount_setattr 442 442"""
_COLUMN, ARCHITECTURE = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}.get(
    os.uname().machine, (0, 0)
)
_ROWS = [row.split() for row in _NUMBERS.split(",")]
CALLS = {row[0]: int(row[_COLUMN]) for row in _ROWS if row[_COLUMN].isdigit()}


def _checked(result: int, what: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result


def call(name: str, *arguments: int | bytes) -> int:
    return _checked(_syscall(CALLS[name], *arguments, *[0] * (5 - len(arguments))), name)


def landlock_abi() -> int:
    """The kernel's, or the lower one that HARNESS_LANDLOCK_ABI asks for."""
    abi = max(0, int(_syscall(_CREATE_RULESET, 0, 0, 1, 0, 0)))
    return min(abi, int(os.environ.get("HARNESS_LANDLOCK_ABI") or abi))


def has_seccomp() -> bool:
    if not CALLS or struct.calcsize("P") != 8:
        return False
    # A kernel that has filters gets as far as finding the null pointer.
    return bool(_prctl(_PR_SET_SECCOMP, 2, 0, 0, 0) < 0 and ctypes.get_errno() == errno.EFAULT)


def adopt_orphans() -> None:
    _checked(_prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "subreaper")


def memory_file() -> int:
    return call("memfd_create", b"harness", 1)


def die_with_parent() -> None:
    _checked(_prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0), "parent-death signal")


def gain_no_privileges() -> None:
    _checked(_prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs")


def drop_privileges(keep: int = 0) -> None:
    """Keep root from raising its limits or reading memory. It may still open users' files."""
    gain_no_privileges()
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    sets = (ctypes.c_uint32 * 6)()
    _checked(_libc.capget(header, sets), "capget")
    kept = 0 if os.geteuid() else sets[0] & (_OPEN_ANY_FILE | keep)
    _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)), "capset")


def own_network() -> None:
    """Move to a network that has only loopback. Unless it is root, that takes a user namespace."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", _NEW_NETWORK | (_NEW_USERS if user else 0))
    if user:
        _set("self/setgroups", "deny")
        _set("self/uid_map", f"{user} {user} 1")
        _set("self/gid_map", f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with suppress(OSError):  # Or one child's closed connections would keep a port from the next.
        _set("sys/net/ipv4/tcp_max_tw_buckets", "0")


def _set(name: str, value: str) -> None:
    with open(f"/proc/{name}", "wb") as file:
        file.write(value.encode())


def borrow(process: int, descriptor: int) -> int:
    """A copy of another process's descriptor."""
    handle = call("pidfd_open", process)
    try:
        return call("pidfd_getfd", handle, descriptor)
    finally:
        os.close(handle)


def make_ruleset(
    read: Iterable[str], listed: Iterable[str], write: Iterable[str], *, signals: bool = False
) -> int:
    """A Landlock ruleset that allows only these paths. `listed` folders show names, no content."""
    abi = landlock_abi()
    handled = (1 << 13 + sum(abi >= first for first in (MOVE_ABI, TRUNCATE_ABI, DEVICE_ABI))) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SIGNAL * (signals and abi >= SIGNAL_ABI))
    ruleset = _checked(_syscall(_CREATE_RULESET, attributes, len(attributes), 0, 0, 0), "Landlock")
    grants = (
        (read, _EXECUTE | _READ_FILE | _READ_DIR | _CONTROL_DEVICE),
        (listed, _READ_DIR),
        (write, ~_MAKE_DEVICES),
    )
    for paths, rights in grants:
        for path in paths:
            _allow(ruleset, path, rights & handled)
    return ruleset


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return  # What cannot be reached needs no rule.
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            rule = struct.pack("=Qi", rights, descriptor)
            _checked(_syscall(_ADD_RULE, ruleset, 1, rule, 0, 0), f"Landlock rule for {path}")
    finally:
        os.close(descriptor)


def enter_ruleset(ruleset: int) -> None:
    _checked(_syscall(_RESTRICT_SELF, ruleset, 0, 0, 0, 0), "Landlock")
    os.close(ruleset)
