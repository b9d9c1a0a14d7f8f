#!/usr/bin/env bash
# Runs a command as someone who has just cloned readroom onto a bare Debian machine:
#
#     tools/as_newcomer.sh FOLDER make demo
#
# The first call clones the last commit into FOLDER/readroom, so no ../shared is beside it. `python3` is $PYTHON, or
# else the newest that our dependencies have wheels for. The PATH holds a compiler, make, git and the system's basic
# tools, and CI's and readroom's variables are unset. It also holds npm, so that no check depends on jsDelivr.
set -euo pipefail
NEWEST_PYTHON=3.14
checkout=$(cd "$(dirname "$0")/.." && pwd)
folder=$(realpath --canonicalize-missing "$1")
shift

if [ ! -d "$folder/readroom" ]; then
  python=$("${PYTHON:-$("$checkout/tools/find_python.sh" $NEWEST_PYTHON)}" -c 'import sys; print(sys.executable)')
  mkdir -p "$folder/bin"
  dpkg --listfiles bash binutils coreutils dash findutils g++ gcc git grep gzip libc-bin make sed tar util-linux |
    grep -E '^(/usr)?/bin/.' | xargs ln --symbolic --force --target-directory "$folder/bin"
  for program in cc c++ node npm; do ln --symbolic --force "$(command -v $program)" "$folder/bin"; done
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$python" > "$folder/bin/python3"
  chmod +x "$folder/bin/python3"
  git clone --quiet "$checkout" "$folder/readroom"
fi

cd "$folder/readroom"
unset CI READROOM_DATA READROOM_MODELS PYTHON PYTHONPATH VIRTUAL_ENV MAKEFLAGS
PATH=$folder/bin exec "$@"
