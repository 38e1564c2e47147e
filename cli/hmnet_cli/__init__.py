"""The `hmnet` command. Each subcommand imports what it needs only when it runs."""

import os

# Work is spread over files and shards instead. These are read when numpy is imported.
for _variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")
