#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$release

(
    flock 9
    if [ ! -e "$home/ready" ]; then
        rm -rf "$home"
        mkdir -p "$home"
        # The date pins the indirect dependencies.
        npm install --before=2027-01-01 --silent --no-audit --no-fund --prefix "$home" "node-red@$release"
        touch "$home/ready"
    fi
) 9>"$CACHE/$release.lock"

python3 "$here/seed.py" >"$data/flows.json"
cp "$here/settings.js" "$data/"
exec node "$home/node_modules/node-red/red.js" --userDir "$data" --settings "$data/settings.js" --port "$port"
