"""Layer 4: verdicts, search, exhaustive runs and audits."""
