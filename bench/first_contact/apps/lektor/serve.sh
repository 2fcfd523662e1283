#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../../install.sh"
. "$here/../../seed.sh"

cd "$data/site"
export XDG_CACHE_HOME="$data/cache"
exec "$venv/bin/lektor" server --host 127.0.0.1 --port "$port" --output-path "$data/built"
