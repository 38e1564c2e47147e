"""Training the punctuation of a language: its wording from text, and the weight of pauses from speech."""
