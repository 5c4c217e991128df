"""What code does beside returning: files, logs, warnings, the environment and calls of mocks."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from contextlib import suppress
from typing import Any, Callable, Iterator

_WRITING = os.O_WRONLY | os.O_RDWR
_COPIED_DEPTH = 5
_STARTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork"}
_ALTERING = {"os.rename", "os.remove", "os.chmod", "shutil.rmtree"}
_SETTING = {"os.putenv", "os.unsetenv"}
_AUDITED = {"open", "os.mkdir", "sqlite3.connect", *_ALTERING, *_STARTS, *_SETTING}


class Effects:
    """Gathers while `active()`. `on_read` gets each path that is opened, or None for a process."""

    def __init__(
        self,
        active: Callable[[], bool],
        on_read: Callable[[str | None], None],
        worded: Callable[[Any, Any], str],
    ) -> None:
        self._active, self._on_read, self._worded = active, on_read, worded
        self._mocks_watched = False
        self.clear()
        sys.addaudithook(self._audit)
        self._watch_logs()
        self._watch_warnings()

    def clear(self) -> None:
        self._lists: dict[str, list[Any]] = {}
        self.written: dict[str, Any] = {}
        self._removed: set[str] = set()
        self._made: list[str] = []  # Paths at which there was nothing.
        self._variables: dict[str, str | None] = {}  # Of the environment, as they were.
        if not self._mocks_watched and (mock := sys.modules.get("unittest.mock")):
            self._watch_mocks(mock)

    def gathered(self) -> Iterator[tuple[str, Any]]:
        yield from list(self._lists.items())
        for path, earlier in list(self.written.items()):
            if (content := _content(path) or earlier) is not None:
                yield f"file {path}", content[0]
                yield f"mode {path}", content[1]
        for path in sorted(self._removed - self.written.keys()):
            yield f"file {path}", "(removed)"
        for name, was in sorted(self._variables.items()):
            if os.environ.get(name) != was:
                yield f"environment {name}", os.environ.get(name, "(removed)")

    def restore_environment(self) -> None:
        for name, was in list(self._variables.items()):
            if was is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = was

    def remove_what_was_made(self, is_inside: Callable[[str], object]) -> None:
        for path in filter(is_inside, self._made[::-1]):
            with suppress(OSError):
                (os.rmdir if os.path.isdir(path) else os.remove)(path)

    def _add(self, key: str, item: object) -> None:
        self._lists.setdefault(key, []).append(item)

    def _audit(self, event: str, args: Any) -> None:
        if event not in _AUDITED:
            return
        if event in _STARTS:
            return self._on_read(None)
        if event in _SETTING:
            return self._note_variable(os.fsdecode(args[0]))
        with suppress(TypeError, OSError):  # A descriptor, or a working folder that is gone.
            path = os.path.abspath(os.fsdecode(args[event == "os.rename"]))
            only_reads = event == "open" and not args[2] & _WRITING
            if only_reads or event == "sqlite3.connect":
                self._on_read(path)
            if not only_reads and self._active() and "__pycache__" not in path:
                self._note_change(event, path, args)

    def _note_change(self, event: str, path: str, args: Any) -> None:
        if event == "os.remove":
            return self._note_removal(path, args[1])
        if not os.path.lexists(path):
            self._made.append(path)
        if event == "shutil.rmtree":  # A test's temporary folder goes before the test ends.
            self.written.update({p: _content(p) for p in self.written if p.startswith(path)})
        elif event not in ("os.mkdir", "sqlite3.connect"):
            self.written.setdefault(path, None)
        if event == "os.rename":
            self._note_removal(os.path.abspath(os.fsdecode(args[0])), args[2])

    def _note_variable(self, name: str) -> None:
        """`os.environ` still has its old value. pytest keeps the name of its phase there."""
        if self._active() and name != "PYTEST_CURRENT_TEST":
            self._variables.setdefault(name, os.environ.get(name))

    def _note_removal(self, path: str, folder: int | None) -> None:
        """With a `folder`'s descriptor, it is `rmtree` at work."""
        if folder in (None, -1) and os.path.isfile(path):
            self._removed.add(path)

    def _watch_logs(self) -> None:
        """At this call, since a record is made only if its level is turned on."""
        usual = logging.Logger.isEnabledFor

        def is_enabled_for(logger: logging.Logger, level: int) -> bool:
            caller = sys._getframe(1)
            if caller.f_globals is vars(logging) and self._active():
                given = caller.f_locals
                if "msg" in given and given.get("self") is logger:
                    text = self._worded(given["msg"], given["args"])
                    key = "log" if level > logging.DEBUG else "debug"
                    self._add(key, f"{logging.getLevelName(level)} {text}")
            return usual(logger, level)

        logging.Logger.isEnabledFor = is_enabled_for  # type: ignore[method-assign,assignment]

    def _watch_warnings(self) -> None:
        """`catch_warnings` replaces `showwarning`, but not this, which calls it."""
        usual = vars(warnings)["_showwarnmsg"]

        def show(warning: Any) -> None:
            if self._active() and warning.category is not ResourceWarning:  # They come at any time.
                self._add("warnings", f"{warning.category.__name__}: {warning.message}")
            usual(warning)

        vars(warnings)["_showwarnmsg"] = show

    def _watch_mocks(self, mock: Any) -> None:
        self._mocks_watched, usual = True, mock.CallableMixin._increment_mock_call

        def count(called: Any, /, *args: Any, **kwargs: Any) -> None:
            if self._active():
                self._add(f"mock {called._extract_mock_name()}", _as_it_is((args, kwargs)))
            usual(called, *args, **kwargs)

        mock.CallableMixin._increment_mock_call = count


def _as_it_is(value: Any, depth: int = _COPIED_DEPTH) -> Any:
    """A copy of its built-in collections, which the caller may go on to change."""
    if depth and type(value) is dict:
        return {key: _as_it_is(item, depth - 1) for key, item in value.items()}
    if depth and type(value) in (list, tuple):
        return type(value)(_as_it_is(item, depth - 1) for item in value)
    return value.copy() if type(value) in (set, bytearray) else value


def _content(path: str) -> tuple[str, str] | None:
    if not os.path.isfile(path):
        return None
    with suppress(OSError), open(
        path, encoding="utf-8", errors="backslashreplace", newline=""
    ) as f:
        return f.read(), oct(os.stat(path).st_mode)
    return None
