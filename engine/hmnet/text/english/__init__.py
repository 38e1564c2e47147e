"""English: reading text aloud, guessing pronunciations, and writing what was said with capitals and digits."""
