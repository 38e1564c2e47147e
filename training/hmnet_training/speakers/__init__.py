"""Making the files that `hmnet.speakers` bundles."""
