"""The one beam search, and the lattices that it leaves."""
