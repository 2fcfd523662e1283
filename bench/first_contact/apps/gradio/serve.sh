#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
venv=$CACHE/$release
(
    flock 9
    if ! cmp -s "$here/requirements-$release.txt" "$venv/installed"; then
        uv venv --quiet --clear --python 3.11 "$venv"
        uv pip install --quiet --compile-bytecode --python "$venv" -r "$here/requirements-$release.txt"
        cp "$here/requirements-$release.txt" "$venv/installed"
    fi
) 9>"$CACHE/$release.lock"
python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \
    "$data/db.sqlite3" <"$here/seed.sql"
export GRADIO_ANALYTICS_ENABLED=False GRADIO_SSR_MODE=False GRADIO_TEMP_DIR="$data/uploads" HF_HUB_OFFLINE=1
cd "$data"
exec "$venv/bin/python" "$here/app.py" "$port"
