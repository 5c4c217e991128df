"""Results by content, so that a killed run resumes and an unchanged one is near-instant.

A result is stored only when its key covers everything that the program could read.
"""

import hashlib
import json
import os
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR
from typing import Any

from harness.execution.sandbox import Sandbox
from harness.judging.parallel import Once
from harness.loading.answers import CODE
from harness.loading.checksums import hash_file
from harness.loading.locations import PACKAGE_PARENT, cache_folder, companions
from harness.values.canonical import compact, digest
from harness.values.model import Program, Target

_FILE = "results-1.sqlite3"
_KEPT_DAYS = 30
_SYSTEM_FOLDERS = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share")
_SET_UP = """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, day INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_day ON results (day)"""


class Cache:
    """Thread-safe, and safe to share between runs. A cache that fails is only a slower run."""

    def __init__(self, sandbox: Sandbox, *, enabled: bool) -> None:
        options = sandbox.options
        opened = options.allow_read or options.allow_write or options.allow_env
        self._enabled = enabled and not (opened or options.allow_network)
        self._sandbox, self._lock = sandbox, threading.Lock()
        self._database: Any = None
        self._setting = Once(self._describe_setting)
        self._libraries = Once(self._describe_libraries)
        self._engines: dict[Path, str] = {}
        self.notes: list[str] = []

    def key(self, program: Program, target: Target, *more: object) -> str | None:
        """None where a result cannot be tied to content, as for a command."""
        return None if program.roams else self._key(program, target, more)

    def checkpoint_key(self, program: Program, target: Target) -> str | None:
        """For the unfinished work of a program that has no key; `forget` it when that is done.

        It covers all that the program is allowed to read, apart from the system's own files.
        """
        if not self._enabled or not self._sandbox.guards()["files"]:
            return None
        granted = map(Path, self._sandbox.access.for_program(program).read)
        own = _stamp((path for path in granted if str(path) not in _SYSTEM_FOLDERS), whole=True)
        return self._key(program, target, [program.command, own, self._libraries()])

    def _key(self, program: Program, target: Target, more: object) -> str | None:
        if not self._enabled:
            return None
        try:
            siblings = [[str(file), hash_file(file)] for file in program.siblings]
            engine = self._describe_engine(target)
        except OSError:
            return None
        libraries = self._libraries() if program.libraries else None
        source = [program.sha256, program.function, str(program.path), siblings, libraries]
        return digest([self._setting(), engine, target.name, target.digest, source, more])

    def get(self, key: str | None) -> Any:
        rows = self._execute("SELECT value FROM results WHERE key = ?", key) if key else []
        try:
            return json.loads(zlib.decompress(rows[0][0])) if rows else None
        except (zlib.error, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        packed = zlib.compress(compact(value).encode(), 1)
        self._execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", key, _today(), packed)

    def forget(self, key: str) -> None:
        self._execute("DELETE FROM results WHERE key = ?", key)

    def close(self) -> None:
        with self._lock:
            self._enabled = False
            if self._database:
                self._database.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        import sqlite3

        with self._lock:
            try:
                if self._enabled:
                    self._database = self._database or _connect()
                    return list(self._database.execute(statement, values))
            except (sqlite3.Error, OSError) as error:
                self._enabled = False
                self.notes.append(f"the cache in {cache_folder()} was not used: {error}")
        return []

    def _describe_setting(self) -> str:
        sandbox = self._sandbox
        own = _stamp([PACKAGE_PARENT / "harness", *companions()])
        interpreter = [sandbox.python, sandbox.interpreter(), sandbox.guards(), sandbox.environment]
        return digest([own, interpreter, sandbox.options.judging(), sandbox.options.scheduler])

    def _describe_libraries(self) -> str:
        paths = map(Path, self._sandbox.interpreter()["paths"])
        return _stamp(path for path in paths if not (path / "os.py").exists())

    def _describe_engine(self, target: Target) -> str:
        engine = target.engine
        if engine.folder not in self._engines:
            files = [[str(file), hash_file(file)] for file in engine.files]
            options = self._sandbox.options
            runs_hooks = not options.quick or options.search_samples or options.exhaustive
            imports = runs_hooks or (engine.reference and engine.reference.libraries)
            libraries = self._libraries() if imports else None
            self._engines[engine.folder] = digest([files, libraries])
        return self._engines[engine.folder]


def _connect() -> Any:
    import sqlite3

    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(
        cache_folder() / _FILE, timeout=30, isolation_level=None, check_same_thread=False
    )
    for attempts_left in range(50, -1, -1):
        try:
            database.executescript(_SET_UP)
            database.execute("DELETE FROM results WHERE day < ?", [_today() - _KEPT_DAYS])
            break
        except sqlite3.Error as error:
            # Switching to WAL does not wait for another run that is doing the same.
            if "locked" not in str(error) or not attempts_left:
                database.close()
                raise
            time.sleep(0.02)
    return database


def _today() -> int:
    return int(time.time() // 86_400)


def _stamp(paths: Iterable[Path], *, whole: bool = False) -> str:
    """Changes whenever a module or a package's data does: no program can set a file's ctime.

    With `whole`, any file counts.
    """
    stamp, visited = hashlib.sha256(), set()
    pending = [(str(path), whole) for path in paths]
    for path, in_package in pending:
        with suppress(OSError):
            stat = os.stat(path)
            if not S_ISDIR(stat.st_mode):
                stamp.update(ascii((path, stat.st_size, stat.st_ctime_ns)).encode())
            elif (stat.st_dev, stat.st_ino) not in visited:
                visited.add((stat.st_dev, stat.st_ino))
                skipped = {"__pycache__"} if whole else {"__pycache__", "node_modules"}
                names = sorted(set(os.listdir(path)) - skipped)
                inside = in_package or "__init__.py" in names
                importable = (n for n in names if inside or n.isidentifier() or n.endswith(CODE))
                pending += [
                    (f"{path}/{name}", inside) for name in importable if whole or name[0] != "."
                ]
    return stamp.hexdigest()
