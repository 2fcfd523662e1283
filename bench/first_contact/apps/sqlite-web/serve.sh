#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
venv=$CACHE/$release

(
    flock 9
    if ! cmp -s "$here/requirements-$release.txt" "$venv/installed"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement "$here/requirements-$release.txt"
        cp "$here/requirements-$release.txt" "$venv/installed"
    fi
) 9>"$CACHE/$release.lock"

"$venv/bin/python" -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \
    "$data/db.sqlite3" <"$here/seed.sql"
cd "$data"
export SQLITE_WEB_PASSWORD=lab-pass-123
exec "$venv/bin/sqlite_web" --host 127.0.0.1 --port "$port" --no-browser --password db.sqlite3
