"""What the English vocabulary needs beyond its corpora: prose, a lexicon with capitals, and letter-to-sound rules."""
