#!/bin/sh
# usage: serve_django.sh FOLDER PORT    Log in as admin / lab-pass-123.
# Serves Debian's Django admin from a new folder. Its database is db.sqlite3 there.
set -eu
HERE=$(cd "$(dirname "$0")" && pwd) PORT=${2:?port}
mkdir "${1:?folder}"; cd "$1"
cp "$HERE/django_site.py" .
exec /usr/bin/python3 django_site.py "$PORT"
