#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../../install.sh"

"$venv/bin/python" "$here/seed.py" "$data"
echo 'office:lab-pass-123' >"$data/users"
exec "$venv/bin/python" -m radicale --config '' --server-hosts "127.0.0.1:$port" \
    --auth-type htpasswd --auth-htpasswd-filename "$data/users" --auth-htpasswd-encryption plain \
    --storage-filesystem-folder "$data"
