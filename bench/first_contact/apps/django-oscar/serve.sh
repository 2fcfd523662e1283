#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH="$here" DJANGO_SETTINGS_MODULE=shop_settings
. "$here/../../install.sh"
. "$here/../../seed.sh"

cd "$data"
exec "$venv/bin/python" -B -m django runserver --noreload --insecure --skip-checks "127.0.0.1:$port"
