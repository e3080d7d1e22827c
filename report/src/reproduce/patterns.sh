# shellcheck shell=sh disable=SC2154,SC2034
command -v perl | grep -q . || undecided 'perl is needed to read the log'

# Without this pattern in the log, the step has failed whatever its exit status.
require() {
    failed || PATTERN=$1 perl -0777 -ne '$found = /$ENV{PATTERN}/m; END { exit !$found }' "$log" || status=1
}

# value_differs PATTERN BYTES EXPECTED. A result that is no number, as with x bits, differs too.
value_differs() {
    actual=$(PATTERN=$1 BYTES=$2 perl -0777 -ne '
        %last = %+ while /$ENV{PATTERN}/mg;
        $number = $last{hex} =~ /^[[:xdigit:]]+$/ ? hex $last{hex} : $last{decimal};
        $mask = ~0 >> (64 - 8 * $ENV{BYTES});
        print $number =~ /^-?\d+$/ ? sprintf("0x%x", $number & $mask) : $last{hex} // $last{decimal};
    ' "$log")
    if failed || [ -z "$actual" ]; then undecided 'the run gave no result'; fi
    echo "expected $3, got $actual"
    [ "$actual" != "$3" ]
}
