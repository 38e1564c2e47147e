"""Japanese: its readings, numerals and punctuation."""
