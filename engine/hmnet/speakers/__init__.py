"""Who spoke: speaker embeddings, their clustering, and the turns within a segment."""
