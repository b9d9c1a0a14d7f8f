#!/usr/bin/env bash
# Makes a manylinux wheel in dist/, installs it in a new environment with no compiler on the path, and runs the demo
# there. Then it does the same from a git URL, which needs the compiler. Like a new user, it starts with no models.
# With the argument `wheel`, it stops after the wheel, and downloads no model that this machine has.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
tools_path=$checkout/.venv/bin:$PATH
PATH=$tools_path command -v auditwheel > /dev/null || { echo "pip install auditwheel patchelf" >&2; exit 1; }

mkdir models
if [ "${1:-}" = wheel ]; then
  originals=${READROOM_MODELS:-${XDG_CACHE_HOME:-$HOME/.cache}/readroom/models}/originals
  mkdir -p "$originals"
  ln -s "$originals" models/originals
fi
export READROOM_MODELS=$scratch/models

# npm is put beside the environment's programs, so that no check depends on jsDelivr.
mkdir node
ln -s "$(command -v node)" "$(command -v npm)" node

# Installs and runs the demo. The first argument is the PATH to do so with, and the others go to pip.
check() {
  "$python" -m venv --clear env
  PATH=$1 env/bin/python -m pip install --quiet "${@:2}"
  PATH=$1 env/bin/readroom demo --sample --json > events.jsonl
  for type in presence speech smile nod head_shake emotion; do
    grep -q "\"type\": \"$type\"" events.jsonl || { echo "the demo from ${*: -1} gave no $type event"; exit 1; }
  done
  env/bin/python -c "from importlib.resources import files as f; f('readroom').joinpath('py.typed').read_text()"
  env/bin/python -c "from importlib.resources import files as f; f('readroom.web').joinpath('dashboard/index.html').read_text()"
  echo "the demo runs from ${*: -1}"
}

"$python" -m pip wheel --quiet --no-deps --wheel-dir built "$checkout"
PATH=$tools_path auditwheel repair --wheel-dir repaired built/*.whl 2>&1 | tail -1
check "$scratch/env/bin:$scratch/node" --only-binary :all: repaired/readroom-*manylinux*.whl
mkdir -p "$checkout/dist"
rm -f "$checkout"/dist/readroom-*_"$(uname -m)".whl
cp repaired/*.whl "$checkout/dist"
[ "${1:-}" = wheel ] || check "$PATH" "git+file://$checkout"
