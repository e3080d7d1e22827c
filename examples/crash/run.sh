#!/bin/sh
# Reduces a real clang crash: GlobalISel cannot legalize a 64-bit clamp. Needs: clang gcc
# shellcheck source=examples/common.sh
. "$(dirname "$0")/../common.sh"
"$NUB" reduce "$@" mixer.c -- clang --target=x86_64-linux-gnu -O1 -g -Wall -mllvm -global-isel -c mixer.c
