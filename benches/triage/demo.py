#!/usr/bin/env python3
"""Makes a small campaign to try nub on: demo.py FOLDER. Needs git, pcc and tcc."""

import sys
from pathlib import Path

from common import write_files
from faults import VERSIONS
from seeded import prepare, profile

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    prepare(folder, range(30))
    write_files(folder, {"nub.toml": profile(list(VERSIONS), with_switches=True)})
