#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$1
wiki=$home/node_modules/tiddlywiki/tiddlywiki.js
(
    flock 9
    if [ ! -e "$home/ready" ]; then
        rm -rf "$home"
        mkdir -p "$home"
        npm install --silent --no-audit --no-fund --prefix "$home" "tiddlywiki@$1"
        node "$wiki" "$home/seed" --init server
        python3 "$here/seed.py" "$home/seed/tiddlers"
        touch "$home/ready"
    fi
) 9>"$CACHE/$1.lock"
cp -R "$home/seed/." "$2"
case $1 in
    5.1.14) exec node "$wiki" "$2" --server "$3" '$:/core/save/all' text/plain text/html '' '' 127.0.0.1 ;;
    *) exec node "$wiki" "$2" --listen "port=$3" host=127.0.0.1 ;;
esac
