#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$release
export PYTHONPATH="$here" PYTHONDONTWRITEBYTECODE=1 DJANGO_SETTINGS_MODULE=trial_settings PRETALX_DEBUG=False
export PRETALX_FILESYSTEM_STATIC="$home/static" PRETALX_SITE_URL="http://127.0.0.1:$port"

(
    flock 9
    wanted=$(cat "$here/requirements-$release.txt" "$here/seed.py" | cksum)
    if [ "$wanted" != "$(cat "$home/ready" 2>/dev/null)" ]; then
        rm -rf "$home"
        uv venv --quiet --python 3.11 "$home"
        uv pip install --quiet --compile-bytecode --python "$home" -r "$here/requirements-$release.txt"
        mkdir "$home/seed"
        (cd "$home/seed" && PRETALX_DATA_DIR=$home/seed "$home/bin/python" "$here/seed.py")
        echo "$wanted" >"$home/ready"
    fi
) 9>"$CACHE/$release.lock"

cp -R "$home/seed/." "$data"
cd "$data"
export PRETALX_DATA_DIR="$data"
exec "$home/bin/python" -m pretalx runserver --noreload --nostatic --skip-checks "127.0.0.1:$port"
