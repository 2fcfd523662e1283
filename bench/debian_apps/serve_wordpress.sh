#!/bin/sh
# usage: serve_wordpress.sh FOLDER PORT    Log in as admin / lab-pass-123.
# Serves a copy of Debian's WordPress from a new folder, with a MariaDB of its own on a socket there.
set -eu
HERE=$(cd "$(dirname "$0")" && pwd) PORT=${2:?port} PATH=$PATH:/usr/sbin
mkdir "${1:?folder}"; cd "$1"; RUN=$PWD
cp -rL /usr/share/wordpress site 2>/dev/null || [ -f site/wp-settings.php ]  # links into /etc may be unreadable
cp "$HERE/wp-config.php" site/
mkdir -p site/wp-content/mu-plugins; cp "$HERE/wp-plugin.php" site/wp-content/mu-plugins/

SERVER="--no-defaults --user=$(id -un) --innodb-flush-log-at-trx-commit=0 --innodb-log-file-size=8M"
mariadb-install-db $SERVER --datadir="$RUN/data" --skip-test-db --auth-root-authentication-method=normal
mariadbd $SERVER --datadir="$RUN/data" --socket="$RUN/db.sock" --skip-networking &
trap 'kill $! 2>/dev/null; wait' EXIT; trap exit INT TERM
until mariadb --no-defaults -S db.sock -u root -e 'create database wordpress' 2>/dev/null; do kill -0 $!; sleep 0.2; done

export WORDPRESS_URL="http://127.0.0.1:$PORT"
php "$HERE/wp-seed.php"
PHP_CLI_SERVER_WORKERS=4 php -d opcache.enable_cli=1 -S "127.0.0.1:$PORT" -t site
