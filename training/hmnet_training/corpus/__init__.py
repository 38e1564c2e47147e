"""Recordings with their transcripts, checked, decoded and varied for training."""
