"""Layer 5: terminal, JSON, JUnit and HTML output."""
