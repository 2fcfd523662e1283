#!/bin/sh
# usage: serve.sh RELEASE DATA PORT
set -eu
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$1
(
    flock 9
    if [ ! -e "$home/pages/index.html" ]; then
        mkdir -p "$home"
        cd "$home"
        cp "$here/package-$1.json" package.json
        cp "$here/main-$1.jsx" main.jsx
        cp "$here/claims.jsx" .
        # The date pins the indirect dependencies.
        npm install --before=2027-01-01 --no-audit --no-fund --loglevel=error
        node_modules/.bin/esbuild main.jsx --bundle --minify --outdir=pages --log-level=error
        cp "$here/index.html" pages/
    fi
) 9>"$CACHE/lock"
exec python3 "$here/server.py" "$home/pages" "$2" "$3"
