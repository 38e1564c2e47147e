"""The other scorers of ATREUS and ICSI. Each is trained on the labels that Gaussians have given."""
