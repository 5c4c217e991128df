"""Which guards this machine offers, and turning them on."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any

_linux = False
if sys.platform == "linux":
    with suppress(ImportError):  # Python can be built without ctypes.
        from . import bookkeeper, family, linux, own_tmp, seccomp

        _linux = True
if sys.platform != "win32":
    import resource

_MIB = 1 << 20


def offered(*, forking: bool) -> list[str]:
    if not _linux:
        return []
    abi, filters = linux.landlock_abi(), linux.has_seccomp()
    account = forking and filters and bookkeeper.possible()
    guards = {
        "files": abi > 0 and filters,
        "network": filters,
        "processes": forking and os.path.exists("/proc/self/stat"),
        "signals": account or (abi >= linux.SIGNAL_ABI and filters),
        "account": account,
        "loopback": forking and filters and _can_have_own_network(),
    }
    return [name for name, present in guards.items() if present]


def _can_have_own_network() -> bool:
    """Tried in a fork, since Ubuntu lets a process enter a user namespace that it cannot set up."""
    if family.stat_fields("self")[17:18] != [b"1"]:
        return False  # A process with threads can enter none, and a fork would not show that.
    if (pid := os.fork()) == 0:
        try:
            linux.own_network()
            linux.borrow(os.getpid(), 0)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


class Guards:
    """Prepared once in a server, so that each child has little left to do."""

    def __init__(self, policy: dict[str, Any], *, forking: bool) -> None:
        self._policy = policy
        self._ruleset: int | None = None
        active = policy["guards"]
        if policy["confined"] and _linux:
            if "loopback" in active:
                linux.own_network()
            if policy.get("own_tmp"):
                self._policy = policy = own_tmp.entered(policy)
            linux.drop_privileges(keep=linux.OWN_ANY_FILE if "account" in active else 0)
            if linux.landlock_abi():
                self._ruleset = self._make_ruleset([], [])
            if linux.has_seccomp():
                seccomp.refuse_what_reaches_out(active, forking=forking)
        self.ledger = bookkeeper.Ledger(policy) if "account" in active else None
        if "processes" in active:
            linux.adopt_orphans()

    def enter(self, job: dict[str, Any]) -> None:
        """Confine this process for good."""
        if _linux:
            linux.die_with_parent()
        if self.ledger:
            self.ledger.introduce(job)
        if self._ruleset is not None:
            # Without a bookkeeper, only the first process of a program gets its part of /proc.
            read = [*job["read"], *(() if self.ledger else _own_part_of_proc())]
            if read or job["listed"]:
                os.close(self._ruleset)
                self._ruleset = self._make_ruleset(read, job["listed"])
            linux.enter_ruleset(self._ruleset)
        if sys.platform == "win32":
            return
        memory = job["limits"]["memory_mib"] * _MIB
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, max(memory, 1024 * _MIB))
        if not job.get("command"):
            # Resident memory is the limit. This only stops one huge allocation early, and
            # leaves room for the stacks that threads reserve and never touch.
            _lower(resource.RLIMIT_DATA, memory + 2048 * _MIB)

    def _make_ruleset(self, read: list[str], listed: list[str]) -> int:
        policy = self._policy
        signals = "signals" in policy["guards"]
        listed = ["/proc", *policy["listed"], *listed]
        return linux.make_ruleset(policy["read"] + read, listed, policy["write"], signals=signals)


def _own_part_of_proc() -> list[str]:
    return [f"/proc/{name}" for name in os.listdir("/proc") if not name.isdigit()]


def _lower(kind: int, value: int) -> None:
    with suppress(ValueError):  # The limit is lower already, or this system has none.
        resource.setrlimit(kind, (value, value))


def peak_memory() -> int:
    """The most bytes that this process has had resident, where the system tells."""
    if sys.platform == "win32":
        return 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
