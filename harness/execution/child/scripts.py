"""Running a fixture's script of assertions, with a stand-in for the candidate.

The script runs on a thread, which waits at each call while the harness asks the real candidate.
"""

import queue
import random
import threading
import traceback
from typing import Any

_FILE = "<fixture>"


class Script:
    def __init__(self, source: str, function: str, helpers: dict[str, Any]) -> None:
        self._source = source
        self._names = {**helpers, "candidate": self._candidate, function: self._candidate}
        self._steps: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def start(self) -> dict[str, Any]:
        """Run until the first call, giving {"call": arguments}, or to {"failed": why or None}."""
        code = compile(self._source, _FILE, "exec", dont_inherit=True, optimize=0)
        random.seed(0)
        threading.Thread(target=self._run, args=[code], daemon=True).start()
        return self._steps.get()

    def resume(self, answer: Any) -> dict[str, Any]:
        self._answers.put(answer)
        return self._steps.get()

    def _candidate(self, *arguments: Any) -> Any:
        self._steps.put({"call": arguments})
        return self._answers.get()

    def _run(self, code: Any) -> None:
        try:
            exec(code, self._names)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            number = [frame.lineno or 1 for frame in frames if frame.filename == _FILE][-1]
            line = self._source.split("\n")[number - 1].strip()
            how = "failed" if isinstance(error, AssertionError) else f"raised {error!r}"
            self._steps.put({"failed": f"`{line}` {how}"[:1000]})
        else:
            self._steps.put({"failed": None})
