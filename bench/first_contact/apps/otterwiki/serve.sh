#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
home=$CACHE/$release
export SECRET_KEY=only-for-the-first-contact-trial SITE_NAME='Office handbook'
export READ_ACCESS=REGISTERED WRITE_ACCESS=REGISTERED ATTACHMENT_ACCESS=REGISTERED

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
export REPOSITORY="$data/pages" SQLALCHEMY_DATABASE_URI="sqlite:///$data/db.sqlite3"
exec "$home/bin/flask" --app otterwiki.server run --host 127.0.0.1 --port "$port"
