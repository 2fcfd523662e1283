#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$release
export MLFLOW_DISABLE_TELEMETRY=true DO_NOT_TRACK=true MLFLOW_MODEL_CATALOG_URI=

(
    flock 9
    wanted=$(cat "$here/requirements-$release.txt" "$here/seed.py" | cksum)
    if [ "$wanted" != "$(cat "$home/ready" 2>/dev/null)" ]; then
        rm -rf "$home"
        uv venv --quiet --python 3.11 "$home"
        uv pip install --quiet --compile-bytecode --python "$home" -r "$here/requirements-$release.txt"
        mkdir "$home/seed"
        (cd "$home/seed" && "$home/bin/python" "$here/seed.py")
        echo "$wanted" >"$home/ready"
    fi
) 9>"$CACHE/$release.lock"

cp -R "$home/seed/." "$data"
cd "$data"
# `mlflow server` would open the port before its workers have loaded, so its application is served directly.
export _MLFLOW_SERVER_FILE_STORE="sqlite:///$data/db.sqlite3" _MLFLOW_SERVER_REGISTRY_STORE="sqlite:///$data/db.sqlite3"
export _MLFLOW_SERVER_ARTIFACT_ROOT="$data/artifacts"
exec "$home/bin/flask" --app mlflow.server:app run --host 127.0.0.1 --port "$port"
