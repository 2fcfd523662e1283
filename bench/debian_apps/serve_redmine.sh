#!/bin/sh
# usage: serve_redmine.sh FOLDER PORT    Log in as admin / lab-pass-123.
# Serves a copy of Debian's Redmine from a new folder. Its database is db.sqlite3 there.
set -eu
HERE=$(cd "$(dirname "$0")" && pwd) PORT=${2:?port}
mkdir "${1:?folder}"; cd "$1"
for part in app config.ru db lib public Gemfile Gemfile.lock; do cp -rL "/usr/share/redmine/$part" .; done
cp -r /usr/share/redmine/config .; rm config/database.yml
for part in config files log public tmp; do mkdir -p "instances/default/$part"; done
printf 'production:\n  adapter: sqlite3\n  database: db.sqlite3\n  timeout: 20000\n' |
  tee config/database.yml > instances/default/config/database.yml
od -An -N32 -tx1 /dev/urandom | tr -d ' \n' > instances/default/config/secret_key.txt
echo 'gem "puma"' > Gemfile.local
unset DATABASE_URL REDMINE_INSTANCE X_DEBIAN_SITEID BUNDLE_GEMFILE
RAILS_ENV=production exec ruby "$HERE/redmine.rb" "$PORT"
