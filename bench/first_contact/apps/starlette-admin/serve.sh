#!/bin/sh
# usage: serve.sh RELEASE DATA PORT
set -eu
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$1
(
    flock 9
    if [ ! -e "$home/ready" ]; then
        uv venv --quiet --clear --python 3.11 "$home"
        uv pip install --quiet --compile-bytecode --python "$home" -r "$here/requirements-$1.txt"
        "$home/bin/python" -B "$here/app.py" seed "$home"
        touch "$home/ready"
    fi
) 9>"$CACHE/lock"
cp "$home/db.sqlite3" "$2/"
exec "$home/bin/python" -B "$here/app.py" serve "$2" "$3"
