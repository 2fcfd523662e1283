#!/bin/sh
# usage: sh serve.sh RELEASE DATA PORT
set -eu
release=$1 data=$2 port=$3
here=$(cd "$(dirname "$0")" && pwd)
venv=$CACHE/$release
(
    flock 9
    if ! cmp -s "$here/requirements-$release.txt" "$venv/installed"; then
        uv venv --quiet --clear --python 3.11 "$venv"
        uv pip install --quiet --compile-bytecode --python "$venv" -r "$here/requirements-$release.txt"
        cp "$here/requirements-$release.txt" "$venv/installed"
    fi
) 9>"$CACHE/$release.lock"
python3 "$here/seed.py" "$data/files"

# Jupyter remembers settings and open files. Keep them in DATA, so that every run starts alike.
export JUPYTER_CONFIG_DIR="$data/config" JUPYTER_DATA_DIR="$data/share" JUPYTER_RUNTIME_DIR="$data/runtime"
export IPYTHONDIR="$data/ipython" PATH="$venv/bin:$PATH"
case $release in
    6.*) set -- --NotebookApp.token=lab-pass-123 ;;
    *) set -- --IdentityProvider.token=lab-pass-123 --LabApp.extension_manager=readonly ;;
esac
cd "$data/files"
exec jupyter-notebook --no-browser --allow-root --ip=127.0.0.1 --port="$port" --port-retries=0 \
    --FileContentsManager.delete_to_trash=False "$@"
