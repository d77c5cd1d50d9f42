#!/usr/bin/env bash
# Makes a virtual environment with rltask and its development tools. PYTHON names the interpreter to use.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${1:-.venv}

find_python() {
    local candidates=(python3.12 python3 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin/python)
    if command -v uv >/dev/null; then candidates+=("$(uv python find --system 3.12 2>/dev/null || true)"); fi
    if [ -n "${PYTHON:-}" ]; then candidates=("$PYTHON"); fi
    for candidate in "${candidates[@]}"; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 12))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

# With whatever Python there is, install uv, which fetches 3.12 into its own folder.
fetch_python() {
    local uv tools=$venv.tools
    if ! uv=$(command -v uv); then
        python3 -m venv "$tools" && "$tools/bin/python" -m pip install --quiet uv >&2 && uv=$tools/bin/uv
    fi
    "$uv" python install --no-bin 3.12 >&2 && "$uv" python find --system --managed-python 3.12
    local status=$?
    rm -rf "$tools"
    return $status
}

if [ ! -x "$venv/bin/uv" ]; then
    if ! python=$(find_python || { [ -z "${PYTHON:-}" ] && fetch_python; }); then
        cat >&2 <<'MESSAGE'
rltask needs Python 3.12, as Isaac Lab 3.0 does. None was found, and uv could not fetch it. Install it with one of
    pyenv install 3.12
    sudo apt install python3.12 python3.12-venv
and run make again. To name an interpreter: make PYTHON=/path/to/python3.12
MESSAGE
        exit 1
    fi
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet uv
fi
"$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --compile-bytecode --constraint constraints.txt --editable '.[dev]'
