"""Example solvers. Each runs as `python3 -m poker_run.solvers.NAME`."""
