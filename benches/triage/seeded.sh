#!/bin/sh
# A C compiler with seeded faults: pcc, with the sed scripts in the folder `passes` applied to its assembly.
# Like an HLS tool in co-simulation, it runs the program both ways and reports a difference itself.
#
# usage: seeded.sh [--no-PASS]... FILE
home=${0%/*}
off=' '
for word; do
    case $word in
    --no-*) off="$off${word#--no-} " ;;
    -*) ;;
    *) source=$word ;;
    esac
done

unsupported() {
    echo "$source:1:1: sorry, unimplemented: $1"
    exit 1
}

# Each label uses fuel, so that an endless loop ends at the same point on any machine.
run() {
    sed -E '/^\t\.text/,/^\t\.(data|section)/s/^\.L[0-9]+:/&\n\tdecl fuel(%rip)\n\tjs out_of_fuel/
        1i\\t.data\nfuel: .long 100000\n\t.text\nout_of_fuel: ud2' "$1.s" | as -o "$1.o" && tcc -run "$1.o"
}

ccom "$source" good.s 2>messages || unsupported "a construct that pcc lacks"
set --
for pass in "$home"/passes/*.sed; do
    name=${pass##*/}
    case $off in
    *" ${name%.sed} "*) ;;
    *) set -- "$@" -f "$pass" ;;
    esac
done
# A fault that crashes leaves its message and quits with 70, or with 11 for a bare signal.
sed -zE "$@" -e 't changed' -e 'Q0' -e ':changed' -e 'q10' good.s >fast.s
case $? in
0) exit 0 ;;
10) ;;
11) kill -SEGV $$ ;;
*) cat fast.s && exit 1 ;;
esac

expected=$(run good 2>messages) || unsupported "a program that does not end well"
actual=$(run fast 2>messages)
[ "$expected" = "$actual" ] && exit 0
# A cheap stand-in for nub's guards, which would make the benchmark many times as dear.
gcc -S -o guarded.s -Werror=format -Werror=uninitialized -Werror=return-type -Werror=builtin-declaration-mismatch \
    -Wextra "$source" 2>messages || unsupported "undefined behaviour"
echo "co-simulation: the results differ"
exit 1
