"""From samples to feature vectors, frame by frame."""
