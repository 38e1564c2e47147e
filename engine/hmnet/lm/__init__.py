"""What may be said: lexicons, n-grams, grammars and transcripts, and the trees that the search walks."""
