#!/bin/sh
# numba reads its cache only from a folder that it can write to, and the root may be read-only.
set -eu
NUMBA_CACHE_DIR=$(mktemp -d)
export NUMBA_CACHE_DIR
kernels="$(dirname "$(command -v hmnet)")/../kernels"
if [ -d "$kernels" ]; then cp -R "$kernels/." "$NUMBA_CACHE_DIR"; fi
exec hmnet "$@"
