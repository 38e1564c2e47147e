"""The papers' other front-ends, scorers and ways to adapt."""
