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
    if ! cmp -s "$here/seed.py" "$venv/seeded"; then
        rm -rf "$venv/seed"
        mkdir "$venv/seed"
        CALIBRE_DBPATH=$venv/seed CACHE_DIR=$venv/seed/cache "$venv/bin/python" "$here/seed.py" "$venv/seed"
        cp "$here/seed.py" "$venv/seeded"
    fi
) 9>"$CACHE/$release.lock"

cp -R "$venv/seed/." "$data/"
"$venv/bin/python" - "$data" "$port" <<'END'
import sqlite3, sys
data, port = sys.argv[1:]
with sqlite3.connect(f"{data}/app.db") as settings:
    settings.execute("update settings set config_calibre_dir = ?, config_port = ?", (f"{data}/library", port))
END
export CALIBRE_DBPATH="$data" CACHE_DIR="$data/cache"
exec "$venv/bin/cps" -i 127.0.0.1
