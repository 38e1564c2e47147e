"""Training Gaussian HMnets."""
