#!/usr/bin/env bash
# Cross-compiles the C++ core for aarch64 and runs its tests under qemu-user. Then checks that every dependency of the
# core has an aarch64 wheel. It needs cmake, uv, and Debian's g++-aarch64-linux-gnu and qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
uv=$(command -v .venv/bin/uv uv | head -1) || { echo "uv is needed: pip install uv" >&2; exit 1; }

cmake -S . -B build/aarch64 --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu"
cmake --build build/aarch64 --parallel 2
# The Raspberry Pi 4's processor, the oldest that we name: an instruction that it lacks fails here too.
(cd build/aarch64 && QEMU_CPU=cortex-a72 ctest --output-on-failure --no-tests=error)
# The Pi 5's, which has dot products, and so kernels of its own.
QEMU_CPU=cortex-a76 qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/test_network | grep "dot products"

resolves() {
  "$uv" pip compile --quiet --system-certs --only-binary :all: --python-version "$2" \
    --python-platform "aarch64-manylinux_$3" pyproject.toml > /dev/null
  echo "the core's dependencies have wheels for $1"
}
resolves "JetPack 6" 3.10 2_35
resolves "Raspberry Pi OS 12" 3.11 2_36
resolves "Ubuntu 24.04" 3.12 2_39
resolves "Raspberry Pi OS 13" 3.13 2_40
