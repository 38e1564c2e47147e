"""Training, evaluating and publishing hmnet models."""
