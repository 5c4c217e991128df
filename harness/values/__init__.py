"""Layer 1: frozen types, canonical JSON, digests and comparison."""
