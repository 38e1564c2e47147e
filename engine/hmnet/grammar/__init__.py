"""Context-free grammars, parsed by a generalised LR parser that tells the search what may come next."""
