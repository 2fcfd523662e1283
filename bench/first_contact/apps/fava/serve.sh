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
        touch "$home/ready"
    fi
) 9>"$CACHE/lock"
cp "$here/books.beancount" "$2/"
exec "$home/bin/fava" --host 127.0.0.1 --port "$3" "$2/books.beancount"
