#!/usr/bin/env bash
# Runs a command with Isaac Sim's modules in reach. Unlike python.sh, it lets the command receive `docker stop`.
set -e

if [[ ! ${ACCEPT_EULA,,} =~ ^(y|yes)$ ]]; then
    echo "Isaac Sim is under NVIDIA's licence. Read it, and if you accept it, set the variable ACCEPT_EULA to Y." >&2
    exit 2
fi

export ISAAC_PATH=/isaac-sim CARB_APP_PATH=/isaac-sim/kit EXP_PATH=/isaac-sim/apps
source "$ISAAC_PATH/setup_python_env.sh"
# Isaac Sim bundles its own torch and warp, which must not hide the pinned ones.
export PYTHONPATH="$VIRTUAL_ENV/lib/python3.12/site-packages:${PYTHONPATH#:}"
export LD_PRELOAD="$CARB_APP_PATH/libcarb.so"
exec "$@"
