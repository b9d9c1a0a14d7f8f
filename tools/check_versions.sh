#!/usr/bin/env bash
# Installs the core at the oldest version of each dependency that pyproject.toml declares, on the oldest Python, and
# runs its quick tests there. It needs uv, and Python 3.10: $OLDEST_PYTHON, or one from the PATH, pyenv or conda-forge.
# Arguments go to pytest, in place of the quick tests.
set -euo pipefail
cd "$(dirname "$0")/.."
uv=$(command -v .venv/bin/uv uv | head -1) || { echo "uv is needed: pip install uv" >&2; exit 1; }
oldest=$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
env=.venv-oldest

python=${OLDEST_PYTHON:-$(tools/find_python.sh "$oldest")}
rm -rf $env
"$uv" venv --quiet --python "$python" $env
install() { "$uv" pip install --quiet --system-certs --python $env/bin/python "$@"; }
install --resolution lowest-direct --only-binary :all: --requirement pyproject.toml
"$uv" pip freeze --quiet --python $env/bin/python | tee $env/oldest.txt
install --constraint $env/oldest.txt --editable . pytest hypothesis

# Its own store, so that the oldest onnx compiles the networks too. The downloads are shared.
originals=$($env/bin/python -c "from readroom.runtime.store import Store; print(Store().folder / 'originals')")
export READROOM_MODELS=$PWD/$env/models
mkdir -p "$originals" "$READROOM_MODELS"
ln -s "$originals" "$READROOM_MODELS/originals"

[ $# -gt 0 ] || set -- tests/core tests/room/test_room.py tests/cli tests/conversation tests/sources/test_media.py \
  tests/test_settings.py tests/runtime/test_platforms.py \
  tests/behavior/test_behavior.py tests/runtime/test_gpu_graphs.py \
  tests/sources/test_pictures.py::test_range_and_matrix_are_the_files_own
# A test that needs an extra skips here, and CI runs it in another environment.
CI='' $env/bin/python -m pytest -p no:cacheprovider "$@"
