"""Poker Run: eight rounds of poker hands and shops, with every draw known in advance."""
