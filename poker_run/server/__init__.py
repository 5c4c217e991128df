"""The server of the browser game and its online rooms. It needs the `server` extra."""

from pathlib import Path

__all__ = ["serve"]


def serve(host: str, port: int, db: Path) -> int:
    """Serve until interrupted. Return the exit code: 0, or 2 if the server could not start."""
    # Imported late, so that the bots' process does not load the web stack.
    from poker_run.server.app import run

    return run(host, port, db)
