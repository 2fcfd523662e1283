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

"$venv/bin/python" "$here/seed.py" "$data"
echo 'office:lab-pass-123' >"$data/users"
exec "$venv/bin/python" -m radicale --config '' --server-hosts "127.0.0.1:$port" \
    --auth-type htpasswd --auth-htpasswd-filename "$data/users" --auth-htpasswd-encryption plain \
    --storage-filesystem-folder "$data"
