#!/bin/sh
# Reduces a real miscompilation: pcc gives the wrong value for a member of an assignment's result.
# Needs: clang gcc libclang-rt-dev pcc
# shellcheck source=examples/common.sh
. "$(dirname "$0")/../common.sh"
"$NUB" reduce "$@" registers.c --wrong-code -- pcc registers.c -o '{exe}'
