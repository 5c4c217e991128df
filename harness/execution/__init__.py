"""Layer 3: the protocol, child processes, limits and confinement."""
