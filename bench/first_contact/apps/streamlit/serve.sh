#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../../install.sh"

"$venv/bin/python" -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \
    "$data/db.sqlite3" <"$here/seed.sql"
cd "$data"
exec "$venv/bin/streamlit" run "$here/app.py" --server.address 127.0.0.1 --server.port "$port" \
    --server.headless true --server.fileWatcherType none --browser.gatherUsageStats false
