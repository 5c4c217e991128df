"""The Linux system calls behind confinement: Landlock, seccomp and capabilities.

The numbers are those of the kernel's headers: linux/landlock.h, linux/seccomp.h, linux/prctl.h,
linux/audit.h, asm/unistd_64.h and asm-generic/unistd.h.
"""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Iterable

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl
_syscall.argtypes = [ctypes.c_long, *[ctypes.c_void_p] * 4]
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SIGNAL = 2
SIGNAL_SCOPE_ABI = 6

# For each machine: its audit architecture, and the calls that the filter treats specially.
_MACHINES = {
    "x86_64": {
        "audit": [0xC000003E],
        "socket": [41],
        "socketpair": [53],
        # shmget, semget, msgget, mq_open, add_key, request_key, keyctl
        "lasting": [29, 64, 68, 240, 248, 249, 250],
        # The chmod, chown, utime, setxattr and removexattr families.
        "metadata": [
            90,
            91,
            268,
            92,
            93,
            94,
            260,
            132,
            235,
            261,
            280,
            188,
            189,
            190,
            197,
            198,
            199,
        ],
        "truncate": [76],
        "regroup": [109, 112],  # setpgid, setsid
    },
    "aarch64": {
        "audit": [0xC00000B7],
        "socket": [198],
        "socketpair": [199],
        "lasting": [194, 190, 186, 180, 217, 218, 219],
        "metadata": [52, 53, 54, 55, 88, 5, 6, 7, 14, 15, 16],
        "truncate": [45],
        "regroup": [154, 157],
    },
}
_IO_URING_SETUP = 425
_NEWER_METADATA = [452, 463, 466, 469]  # fchmodat2, setxattrat, removexattrat, file_setattr


def _checked(result: int, what: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result


def landlock_abi() -> int:
    return max(0, int(_syscall(_CREATE_RULESET, 0, 0, 1, 0)))


def has_seccomp() -> bool:
    if os.uname().machine not in _MACHINES or struct.calcsize("P") != 8:
        return False
    # A kernel that has filters gets as far as finding the null pointer.
    return bool(_prctl(_PR_SET_SECCOMP, 2, 0, 0, 0) < 0 and ctypes.get_errno() == errno.EFAULT)


def adopt_orphans() -> None:
    _checked(_prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "subreaper")


def die_with_parent() -> None:
    _checked(_prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0), "parent-death signal")


def drop_privileges() -> None:
    """Keep root from raising its limits or reading memory. It may still open users' files."""
    _checked(_prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs")
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    sets = (ctypes.c_uint32 * 6)()
    _checked(_libc.capget(header, sets), "capget")
    kept = sets[0] & 1 << 1  # CAP_DAC_OVERRIDE
    _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)), "capset")


def make_ruleset(abi: int, read: Iterable[str], listed: Iterable[str], write: Iterable[str]) -> int:
    """A Landlock ruleset that allows only these paths. `listed` folders show names, no content."""
    handled = (1 << {1: 13, 2: 14}.get(abi, 15)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SIGNAL if abi >= SIGNAL_SCOPE_ABI else 0)
    ruleset = _checked(_syscall(_CREATE_RULESET, attributes, len(attributes), 0, 0), "Landlock")
    grants = (
        (read, _EXECUTE | _READ_FILE | _READ_DIR),
        (listed, _READ_DIR),
        (write, handled & ~_MAKE_DEVICES),
    )
    for paths, rights in grants:
        for path in paths:
            _allow(ruleset, path, rights)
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
            _checked(_syscall(_ADD_RULE, ruleset, 1, rule, 0), f"Landlock rule for {path}")
    finally:
        os.close(descriptor)


def enter_ruleset(ruleset: int) -> None:
    _checked(_syscall(_RESTRICT_SELF, ruleset, 0, 0, 0), "Landlock")


def filter_calls(*, network: bool, regroup: bool, abi: int) -> None:
    """Refuse sockets, and the calls that reach outside in ways that Landlock does not see."""
    machine = _MACHINES[os.uname().machine]
    load, equals, at_least, mask, give = 0x20, 0x15, 0x35, 0x54, 0x06
    allow, succeed, refuse = 0x7FFF0000, 0x00050000, 0x00050000 | errno.EACCES
    refused = [*machine["lasting"], _IO_URING_SETUP]
    refused += [] if network else machine["socket"]
    refused += machine["truncate"] if abi < 3 else []

    steps = [(load, 0, 0, 4), (equals, 1, 0, machine["audit"][0]), (give, 0, 0, refuse)]
    steps += [(load, 0, 0, 0), (at_least, 0, 1, 0x40000000), (give, 0, 0, refuse)]  # x32 calls
    for number in refused:
        steps += [(equals, 0, 1, number), (give, 0, 0, refuse)]
    # These report success and do nothing, so that shutil.copy still works in the scratch folder.
    for number in machine["metadata"] + _NEWER_METADATA + ([] if regroup else machine["regroup"]):
        steps += [(equals, 0, 1, number), (give, 0, 0, succeed)]
    if not network:
        # asyncio needs a connected pair, but a datagram pair could send to any local socket.
        steps += [(equals, 0, 5, machine["socketpair"][0]), (load, 0, 0, 24), (mask, 0, 0, 0xF)]
        steps += [(equals, 2, 0, 1), (equals, 1, 0, 5), (give, 0, 0, refuse)]
    steps.append((give, 0, 0, allow))

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _checked(_prctl(_PR_SET_SECCOMP, 2, program, 0, 0), "seccomp")
