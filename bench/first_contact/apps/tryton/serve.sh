#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../../install.sh"
client=$CACHE/client-$release
(
    flock 9
    if ! cmp -s "$here/package-$release.json" "$client/installed"; then
        rm -rf "$client"
        mkdir "$client"
        cd "$client"
        cp "$here/package-$release.json" package.json
        # The date pins the indirect dependencies.
        npm install --before=2027-01-01 --ignore-scripts --no-audit --no-fund --loglevel=error
        cp -R node_modules/tryton-sao pages
        ln -s ../node_modules pages/node_modules
        case $release in
            7.*) # This series takes its libraries from Bower, which lays two of them out differently from npm.
                ln -s ../node_modules pages/bower_components
                ln -s sortablejs node_modules/Sortable
                ln -s dist/d3.min.js node_modules/d3/
                ;;
        esac
        cp package.json installed
    fi
) 9>"$CACHE/$release.lock"
export TRYTOND_DATABASE__URI=sqlite:// TRYTOND_DATABASE__PATH="$venv/seed"
. "$here/../../seed.sh"

cd "$data"
export TRYTOND_DATABASE__PATH="$data" TRYTOND_WEB__ROOT="$client/pages" TRYTOND_WEB__LISTEN="127.0.0.1:$port"
exec "$venv/bin/trytond" --database office
