"""Tools for studying and tuning solvers."""
