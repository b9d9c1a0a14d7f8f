#!/usr/bin/env bash
# Builds an aarch64 wheel into dist/, installs it for Debian's arm64 Python under qemu-user, replays the bundled clip
# there, and compares the events with this machine's. Arguments go to compare_arm.py. All that it fetches and compiles
# stays in build/arm. It needs Debian with cmake, ffmpeg, g++-aarch64-linux-gnu and qemu-user, and the dev extra.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH
for tool in uv auditwheel patchelf cmake ffmpeg qemu-aarch64 aarch64-linux-gnu-g++; do
  command -v $tool > /dev/null || { echo "$tool is needed; see the top of $0" >&2; exit 1; }
done
arm=$PWD/build/arm
root=$arm/root
python=$arm/env/bin/python

# The packages are only unpacked, with lists of their own, so this machine's apt learns nothing of arm64.
if [ ! -e "$root/.unpacked" ]; then
  mkdir -p "$arm"/apt/{lists,archives}/partial "$root"
  arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$arm/apt" -o Dir::Cache="$arm/apt" \
      -o Dir::State::status=/dev/null -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
  }
  arm_apt update
  arm_apt install --yes --download-only --no-install-recommends python3 libpython3-dev libstdc++6
  for package in "$arm"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
  [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
  touch "$root/.unpacked"
fi

# qemu would show this machine's /proc/cpuinfo, on which ONNX Runtime crashes. Instructions are told by HWCAP.
mkdir -p "$root/proc"
for number in $(seq 0 $(($(nproc --all) - 1))); do
  printf '%s\n' "processor : $number" "CPU implementer : 0x41" "CPU architecture: 8" "CPU variant : 0x0" \
    "CPU part : 0xd08" "CPU revision : 3" ""
done > "$root/proc/cpuinfo"

# Python takes this script for its own executable, so its children are emulated too, with no need of binfmt_misc.
mkdir -p "$arm/env/bin"
echo "home = $root/usr/bin" > "$arm/env/pyvenv.cfg"
echo "include-system-site-packages = false" >> "$arm/env/pyvenv.cfg"
cat > "$python" << SCRIPT
#!/bin/sh
exec qemu-aarch64 -cpu "\${QEMU_CPU:-cortex-a72}" -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
SCRIPT
chmod +x "$python"
on_arm() { env -u PYTHONPATH "$python" "$@"; }

# uv unpacks the dependencies at this machine's speed. pip, which is emulated, then confirms that they fit.
uv pip install --quiet --system-certs --python "$python" --only-binary :all: --requirement pyproject.toml \
  scikit-build-core pybind11
rm -rf "$arm/wheels" dist/readroom-*_aarch64.whl
CMAKE_GENERATOR="Unix Makefiles" CXX=aarch64-linux-gnu-g++ CXXFLAGS="-idirafter $root/usr/include" \
  CMAKE_ARGS="-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR=env" \
  on_arm -m pip wheel --quiet --no-deps --no-build-isolation --check-build-dependencies \
  --config-settings build-dir="$arm/cmake" --wheel-dir "$arm/wheels" .
auditwheel repair --wheel-dir dist "$arm"/wheels/*.whl 2>&1 | tail -1
uv pip uninstall --quiet --python "$python" readroom
on_arm -m pip install --quiet --no-index --no-compile dist/readroom-*_aarch64.whl

python tools/compare_arm.py "$python" "$arm/models" "$@"
