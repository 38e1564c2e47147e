"""Training network scorers. Only this package needs torch."""
