"""Adapting a model to one speaker."""
