"""Lexicons and n-grams from text."""
