#!/bin/sh
# numba reads its cache only from a folder that it can write to, and the root may be read-only.
# With no such folder, or a full one, the kernels compile at each start.
set -eu
kernels="$(dirname "$(command -v hmnet)")/../kernels"
if cache=$(mktemp -d 2>/dev/null); then
    if [ ! -d "$kernels" ] || cp -R "$kernels/." "$cache"; then
        export NUMBA_CACHE_DIR="$cache"
    else
        rm -rf "$cache"
    fi
fi
exec hmnet "$@"
