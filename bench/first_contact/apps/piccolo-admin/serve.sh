#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$1
(
    flock 9
    if [ ! -e "$home/ready" ]; then
        rm -rf "$home"
        python3 -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet -r "$here/requirements-$1.txt"
        "$home/venv/bin/python" "$here/app.py" "$home/db.sqlite3" seed
        touch "$home/ready"
    fi
) 9>"$CACHE/$1.lock"
cp "$home/db.sqlite3" "$2/"
exec "$home/venv/bin/python" "$here/app.py" "$2/db.sqlite3" "$3"
