"""Measures framefuse beside its peers. scripts/bench runs it."""
