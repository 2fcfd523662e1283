#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../../install.sh"
. "$here/../../seed.sh"

cd "$data"
sed -i "s/@PORT/$port/" tracker/config.ini
exec "$venv/bin/python" "$here/server.py" "$port"
