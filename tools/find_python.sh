#!/usr/bin/env bash
# Prints the path of a Python of one release, such as 3.10. It looks on the PATH and in pyenv, and failing that
# installs conda-forge's into build/, with micromamba.
set -euo pipefail
release=$1
own=$(cd "$(dirname "$0")/.." && pwd)/build/python$release

for python in "python$release" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$release".*/bin/python "$own/bin/python"; do
  "$python" -c 'import sys; print(sys.executable)' 2> /dev/null && exit
done
command -v micromamba > /dev/null || { echo "python$release or micromamba must be on the PATH" >&2; exit 1; }
micromamba create --quiet --yes --prefix "$own" --channel conda-forge "python=$release" >&2
echo "$own/bin/python"
