"""Measuring recognisers, and tuning them on held-out speech."""
