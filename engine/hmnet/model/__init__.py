"""Models as folders: their cards, loading, finding and downloading."""
