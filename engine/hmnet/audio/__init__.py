"""From files and byte streams to mono samples at the rate of a model."""
