#!/bin/sh
# Runs a known-good program on a simulated Cortex-M3 through GDB.
# Needs: clang gcc-multilib gdb-multiarch libclang-rt-dev lld qemu-system-arm
# shellcheck source=examples/common.sh
. "$(dirname "$0")/../common.sh"
"$NUB" doctor --tool cortex-m3 "$@"
