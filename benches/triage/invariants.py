#!/usr/bin/env python3
"""Injects one fault at a time into a threaded program as it is compiled, and counts what `nub blame --invariants` sees."""

import shutil

from common import HERE, Nub, parser, print_table, write_files

FAULTS = [
    ("left < right", "left > right"),
    ("left < right ? left : right", "left"),
    ("left < right ? left : right", "right"),
    ("ticket * 7", "ticket * 5"),
    ("(ticket * 7 + teller)", "(ticket * 7 - teller)"),
    ("teller) % ACCOUNTS", "teller) % 3"),
    ("balance - amount", "balance + amount"),
    ("balance - amount", "amount - balance"),
    ("balance - amount", "balance - amount - 1"),
    ("balance + amount", "balance | amount"),
    ("balance + amount", "(signed char)(balance + amount)"),
    ("int sum = 0", "int sum = 1"),
    ("account < ACCOUNTS", "account < ACCOUNTS - 1"),
    ("sum += balances", "sum ^= balances"),
    ("balances[from]);", "balances[to]);"),
    ("credit(balances[to]", "credit(balances[from]"),
    ("tickets++", "++tickets"),
    ("round < TRANSFERS", "round <= TRANSFERS"),
    ("10 + 30 * teller", "10 + 31 * teller"),
    ("pthread_mutex_lock(&lock);", ""),
]
COMPILER = """#!/usr/bin/env python3
import subprocess, sys
text = open(sys.argv[1]).read().replace({old!r}, {new!r})
sys.exit(subprocess.run(["gcc", "-w", "-pthread", "-xc", "-", "-o", sys.argv[2]], input=text.encode()).returncode)
"""


def is_flagged(nub: Nub, old: str, new: str) -> bool:
    write_files(nub.folder, {"cc": COMPILER.format(old=old, new=new)})
    words = ["bank.c", "--invariants", "--wrong-code", "--data-model", "lp64", "--", "./cc", "bank.c", "{exe}"]
    return nub("blame", *words).document["broken"] is not None


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--good", type=int, default=40, help="trials with no fault, each with freshly learned invariants"
    )
    arguments = options.parse_args()
    nub = Nub(arguments.nub, arguments.folder)
    nub.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "../../examples/threads/bank.c", nub.folder)
    missed = [fault for fault in FAULTS if not is_flagged(nub, *fault)]
    alarms = sum(is_flagged(nub, "", "") for _ in range(arguments.good))
    print_table(
        ["faults", "detected", "good runs", "false alarms"],
        [[len(FAULTS), len(FAULTS) - len(missed), arguments.good, alarms]],
    )
    print_table(["missed: this text", "became"], missed)


if __name__ == "__main__":
    main()
