# For a serve.sh to source after install.sh: runs $here/seed.py once in an empty folder, and copies that folder to $data.
(
    flock 9
    if ! cmp -s "$here/seed.py" "$venv/seeded"; then
        rm -rf "$venv/seed"
        mkdir "$venv/seed"
        (cd "$venv/seed" && "$venv/bin/python" "$here/seed.py")
        cp "$here/seed.py" "$venv/seeded"
    fi
) 9>"$CACHE/$release.lock"
cp -R "$venv/seed/." "$data"
