"""Gaussian mixtures as scorers."""
