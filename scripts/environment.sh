# Sourced by the other scripts: makes .venv hold the package, with $EXTRAS, and puts it on PATH.
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv
stamp=$venv/installed${EXTRAS:+-$EXTRAS}
if [ ! "$stamp" -nt "$root/pyproject.toml" ]; then
    python=${PYTHON:-python3}
    recent='import sys; sys.exit(sys.version_info < (3, 15))'
    if ! "$python" -c "$recent" 2>/dev/null; then
        echo "error: Python 3.15 or later is needed as $python; set PYTHON to choose another" >&2
        exit 2
    fi
    echo "Installing into .venv ..." >&2
    if [ ! -x "$venv/bin/pip" ] || ! "$venv/bin/python" -c "$recent" 2>/dev/null; then
        "$python" -m venv --clear "$venv"
    fi
    if ! "$venv/bin/pip" install --editable "$root${EXTRAS:+[$EXTRAS]}" >"$venv/install.log" 2>&1; then
        cat "$venv/install.log" >&2
        exit 2
    fi
    touch "$stamp"
fi
PATH=$venv/bin:$PATH
