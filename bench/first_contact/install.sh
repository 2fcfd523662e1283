# For a serve.sh to source: installs $here/requirements-$release.txt into $venv, unless it is there already.
venv=$CACHE/$release

(
    flock 9
    if ! cmp -s "$here/requirements-$release.txt" "$venv/installed"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement "$here/requirements-$release.txt"
        cp "$here/requirements-$release.txt" "$venv/installed"
    fi
) 9>"$CACHE/$release.lock"
