"""HMnets, and the scorers that say how well each of their states fits a frame."""
