# Sourced by the other scripts: makes .venv hold the package, with $EXTRAS, and puts it on PATH.
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv
stamp=$venv/installed${EXTRAS:+-$EXTRAS}
if [ ! "$stamp" -nt "$root/pyproject.toml" ]; then
    python=${PYTHON:-python3}
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
        echo "error: Python 3.10 or later is needed as $python; set PYTHON to choose another" >&2
        exit 2
    fi
    echo "Installing into .venv ..." >&2
    [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"
    if ! "$venv/bin/pip" install --editable "$root${EXTRAS:+[$EXTRAS]}" >"$venv/install.log" 2>&1; then
        cat "$venv/install.log" >&2
        exit 2
    fi
    touch "$stamp"
fi
PATH=$venv/bin:$PATH
