# shellcheck shell=sh
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
case $TOOL in /*) ;; */*) TOOL=$PWD/$TOOL ;; esac
status=0

undecided() {
    printf 'Cannot tell: %s\n' "$1" >&2
    exit 2
}

conclude() {
    if [ "$1" -eq 0 ]; then echo 'The bug shows.'; else echo 'The bug does not show.' && exit 1; fi
}

enter_copy_of_case() {
    work=$(mktemp -d) || undecided 'there is no room for a scratch folder'
    log=$work/log
    trap 'rm -rf "$work"' EXIT
    trap '[ -z "$child" ] || kill "$child"; exit 130' HUP INT TERM
    { cp -R "$here/case" "$work" && cd "$work/case"; } || undecided 'the folder case/ is missing'
}

# run SECONDS COMMAND...
run() {
    seconds=$1
    shift
    printf '+ %s\n' "$*"
    if command -v timeout >"$work/out"; then set -- timeout -k 5 "$seconds" "$@"; fi
    "$@" >"$work/out" 2>"$work/err" &
    child=$!
    wait "$child"
    status=$? child=
    cat "$work/out" "$work/err" | tee -a "$log"
}

failed() { [ "$status" -ne 0 ]; }

# Once a step has failed, the rest are skipped.
step() {
    failed || run "$@"
    case $status in
    124) undecided 'a step ran out of time' ;;
    126 | 127) undecided 'a program could not be started; put it on PATH, or set TOOL' ;;
    esac
}

add_logs() {
    for file; do [ ! -f "$file" ] || tee -a "$log" <"$file"; done
}

log_has() { LC_ALL=C grep -Eiqw -e "$1" "$log"; }

run_program() {
    ! failed || undecided 'the program could not be built'
    limit=$1
    run "$@"
    echo "exit status $status" | tee -a "$work/out"
}

build_reference() {
    mv "$work/out" "$work/actual"
    status=0
    step "$@" -o reference
}

differs_from_reference() {
    run_program "$limit" ./reference
    ! cmp -s "$work/out" "$work/actual"
}
