"""Adapting Gaussian HMnets to one speaker."""
