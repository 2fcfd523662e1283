# Sourced by the other scripts. Makes .venv and finds or installs Chromium; all its talk goes to standard error.

VENV=$ROOT/.venv

fail() {
    echo "$*" >&2
    exit 1
}

find_python() {
    for candidate in ${PYTHON:-} python3 python3.13 python3.12 python3.11 python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

# What .venv was made from, and where: an editable install remembers its folder.
recipe() {
    { echo "$ROOT"; cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt"; } | cksum
}

is_made() {
    [ "$(cat "$VENV/made-$1" 2>/dev/null)" = "$(recipe)" ] && [ -x "$VENV/bin/python" ]
}

# alone COMMAND...: runs it while no other set-up does. The lock lasts as long as any process that it started, so an
# installer that outlives an interrupted script still keeps the next one waiting.
alone() {
    python=$(find_python) || fail "Trodden needs Python 3.11 or newer. Install it, or set PYTHON to its path."
    (
        "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
        ("$@") && status=0 || status=$?
        # A daemon that apt-get has started would hold it for ever.
        "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_UN)'
        exit "$status"
    ) 9<"$ROOT/scripts/environment.sh" </dev/null >&2
}

install_packages() {
    # Another script may have done it while this one waited, and may be running from it now.
    is_made "$1" && return
    echo "Setting up $VENV; this happens once."
    "$VENV/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear "$VENV" ||
        fail "Python's venv module is needed. On Debian and Ubuntu: sudo apt-get install python3-venv"
    (cd "$ROOT" && "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[$1]") ||
        fail "The set-up failed. Fix what is reported above, and run this again."
    recipe >"$VENV/made-$1"
    recipe >"$VENV/made-all"
}

# make_environment all|dev: installs Trodden with that extra.
make_environment() {
    is_made "$1" || alone install_packages "$1"
}

apt_install() {
    command -v apt-get >/dev/null || return 1
    if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo -n env"; fi
    $as_root true 2>/dev/null || return 1
    echo "Installing $* with apt-get." >&2
    $as_root apt-get update -qq </dev/null >&2 &&
        $as_root DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" </dev/null >/dev/null
}

found_browser() {
    "$VENV/bin/python" -m trodden_runner.browser.executable >"$VENV/browser-found" 2>/dev/null
}

ensure_browser() {
    # Trodden itself says what is wrong with the setting.
    [ -n "${TRODDEN_BROWSER:-}" ] || [ -x "$(cat "$VENV/browser" 2>/dev/null)" ] || alone remember_browser
}

# Only a browser that is wholly installed is noted, since other scripts go by the note without waiting.
remember_browser() {
    install_browser && mv "$VENV/browser-found" "$VENV/browser"
}

install_browser() {
    found_browser && return
    echo "No Chromium was found; asking Playwright for its own." >&2
    if "$VENV/bin/python" -m playwright install --no-shell chromium </dev/null >/dev/null 2>&1 && found_browser; then
        # A bare Linux lacks the libraries that it needs.
        "$(cat "$VENV/browser-found")" --version >/dev/null 2>&1 && return
        "$VENV/bin/python" -m playwright install-deps chromium </dev/null >&2 && return
    fi
    apt_install chromium fonts-liberation && found_browser && return
    echo "Chromium could not be installed. Install Chromium or Chrome (on Debian: sudo apt-get install chromium)," \
        "or set TRODDEN_BROWSER to its path." >&2
    return 1
}

# The tests start servers of their own from these programs.
ensure_services() {
    missing=
    command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing=postgresql
    command -v redis-server >/dev/null || missing="$missing redis-server"
    [ -z "$missing" ] || apt_install $missing
}

# A few tests train and serve real models, in an environment of their own: tests/real_model.py says why.
ensure_model() {
    folder=$VENV/model
    model=$(sed -n 's/^MODEL = "\(.*\)"$/\1/p' "$ROOT/tests/real_model.py")
    wanted=$({ echo "$ROOT $model"; cat "$ROOT/tests/real_model.txt" "$ROOT/pyproject.toml"; } | cksum)
    if [ "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]; then
        echo "Setting up $folder with PyTorch; this happens once." >&2
        "$VENV/bin/python" -m venv --clear "$folder" >&2 &&
            "$folder/bin/python" -m pip install --quiet --disable-pip-version-check \
                -r "$ROOT/tests/real_model.txt" -e "${ROOT}[train]" </dev/null >&2 || return 1
        echo "$wanted" >"$folder/installed"
    fi
    # Every time, since the cache of models is elsewhere and may have been emptied. Offline, the cached copy will do.
    rm -f "$folder/ready"
    "$folder/bin/python" - "$model" >&2 <<'PYTHON' && touch "$folder/ready"
import sys
from huggingface_hub import hf_hub_download

for name in ("config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
    hf_hub_download(sys.argv[1], name)
PYTHON
}
