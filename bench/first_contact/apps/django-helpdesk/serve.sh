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
        mkdir "$venv/seed"
        "$venv/bin/python" -B "$here/project.py" "$venv/seed" seed
        cp "$here/requirements-$release.txt" "$venv/installed"
    fi
) 9>"$CACHE/$release.lock"

cp "$venv/seed/db.sqlite3" "$data/"
exec "$venv/bin/python" -B "$here/project.py" "$data" "$port"
