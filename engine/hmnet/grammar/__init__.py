"""Context-free grammars: read from JSGF, and searched as an automaton that is built as the search goes."""
