#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$release
# The date pins the indirect dependencies to what they were soon after the release.
case $release in
    6.8.7) before=2023-04-15 ;;
    7.8.17) before=2025-07-20 ;;
esac
(
    flock 9
    if ! cmp -s "$here/package-$release.json" "$home/installed"; then
        rm -rf "$home"
        mkdir -p "$home"
        cd "$home"
        cp "$here/package-$release.json" package.json
        npm install --before="$before" --ignore-scripts --no-audit --no-fund --loglevel=error
        cp package.json installed
    fi
    cmp -s "$here/app.mjs" "$home/app.mjs" || cp "$here/app.mjs" "$home/"
) 9>"$CACHE/$release.lock"
python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \
    "$data/db.sqlite3" <"$here/seed.sql"
cd "$data"
# AdminJS bundles into the working folder at start, and looks for its Babel plug-ins there.
ln -s "$home/node_modules" .
NODE_ENV=production exec node "$home/app.mjs" "$port"
