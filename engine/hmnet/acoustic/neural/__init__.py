"""Streaming networks as scorers."""
