"""Standard streams on which printing cannot fail, and past a cap costs next to nothing."""

import io
import sys

OUTPUT_CAP = 1 << 16


class _Capped(io.TextIOWrapper):
    room = OUTPUT_CAP + 1

    def write(self, text: str, /) -> int:
        if not isinstance(text, str):
            return super().write(text)
        if self.room > 0:
            self.room -= super().write(text[: self.room])
        return len(text)


def install() -> None:
    sys.stdout, sys.stderr = (
        _Capped(
            io.FileIO(descriptor, "w", closefd=False),
            encoding="utf-8",
            errors="backslashreplace",
            write_through=True,
        )
        for descriptor in (1, 2)
    )
    # Or a program that wraps their buffers anew would have them collected, and so closed.
    vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr)
