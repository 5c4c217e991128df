"""Layer 2: schemas, engines, cases, candidates, checksum lists and importers."""
