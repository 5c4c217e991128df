"""A /tmp of the program's own, since real test suites name that folder and not only TMPDIR.

Landlock's rule for it covers all that is mounted below. So only granted paths are mounted there,
read-only unless they may be written. The numbers are those of linux/mount.h and linux/fcntl.h.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from . import linux
from .files import TMP, is_among, is_below
from .notices import opened

_NEW_MOUNTS = 0x20000
_NO_SETUID_OR_DEVICES, _BIND, _RECURSIVE, _SLAVE = 6, 0x1000, 0x4000, 0x80000
_DETACH, _AT_RECURSIVE = 2, 0x8000
_READ_ONLY = struct.pack("4Q", 1, 0, 0, 0)


def entered(policy: dict[str, Any]) -> dict[str, Any]:
    """The policy from now on. Where mounting is refused, the real folder stays closed."""
    granted = [*filter(os.path.exists, policy["write"] + policy["read"] + policy["lent"])]
    kept = sorted({path for path in map(os.path.realpath, granted) if is_below(path, TMP)})
    named = filter(os.path.exists, {*granted, *policy["named"]})
    links = {link: os.readlink(link) for path in named for link in _links_to(path)}
    try:
        linux.call("unshare", _NEW_MOUNTS)
        linux.call("mount", 0, b"/", 0, _RECURSIVE | _SLAVE)
        _cover(kept, set(map(os.path.realpath, policy["write"])), links)
    except OSError:
        return policy
    return {**policy, "write": [*policy["write"], TMP], "kept_in_tmp": kept}


def _links_to(path: str) -> Iterator[str]:
    """Those that are followed on the way to a file, as from an environment to its interpreter."""
    place = os.sep
    for name in path.split(os.sep):
        place = os.path.normpath(os.path.join(place, name))
        if os.path.islink(place):
            yield place
            yield from _links_to(os.path.join(os.path.dirname(place), os.readlink(place)))
            place = os.path.realpath(place)


def _cover(kept: list[str], write: set[str], links: dict[str, str]) -> None:
    with ExitStack() as held, ExitStack() as undo:
        sources = [f"/proc/self/fd/{held.enter_context(opened(p, os.O_PATH))}" for p in kept]
        linux.call("mount", b"tmpfs", TMP.encode(), b"tmpfs", _NO_SETUID_OR_DEVICES, b"size=1g")
        undo.callback(linux.call, "umount2", TMP.encode(), _DETACH)
        for source, path in zip(sources, kept):
            os.makedirs(path if os.path.isdir(source) else os.path.dirname(path), exist_ok=True)
            if not os.path.exists(path):
                os.mknod(path)
            linux.call("mount", source.encode(), place := os.fsencode(path), 0, _BIND | _RECURSIVE)
            if not is_among(path, write):
                linux.call("mount_setattr", 0, place, _AT_RECURSIVE, _READ_ONLY, len(_READ_ONLY))
        for link, target in links.items():
            if not os.path.lexists(link):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(target, link)
        undo.pop_all()
