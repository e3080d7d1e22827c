"""The table of cases, and how each becomes a folder with an input and a test."""

import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import machines

HERE = Path(__file__).resolve().parent
SUITES = {"c": HERE, "p4": HERE.parent / "p4"}
KINDS = {"crash": "Crashes", "wrong": "Wrong code", "p4": "P4 compiler crashes"}
# glibc gives gcc a form of this attribute that clang rejects, and both compilers must read the result.
PORTABLE = "-D__malloc__(...)=__malloc__"


@dataclass(frozen=True)
class Case:
    """One entry of cases.toml, which explains the fields."""

    name: str
    held_out: bool = False
    shared: bool = False
    csmith: str = ""
    machines: int | None = None
    kernel: str = ""
    library: str = ""
    package: str = ""
    define: str = ""
    sample: str = ""
    compiler: str = ""
    pattern: str = ""
    seeded: str = ""

    @property
    def kind(self) -> str:
        """A key of KINDS."""
        return self.name.split("-")[0]

    @property
    def input_name(self) -> str:
        return "input.p4" if self.kind == "p4" else "input.c"


def load(suite: str) -> list[Case]:
    table = tomllib.loads((SUITES[suite] / "cases.toml").read_text())
    return [Case(name, **fields) for name, fields in table.items()]


def preprocess(path: Path, *flags: str) -> bytes:
    return subprocess.check_output(["gcc", "-E", "-P", "-xc", *flags, str(path)])


def source(case: Case, shared: Path, p4_include: Path | None) -> bytes:
    if case.csmith:
        profile, seed = case.csmith.split("-")
        return subprocess.check_output([sys.executable, str(shared / "generate.py"), seed, profile])
    if case.machines is not None:
        return machines.generate(case.machines).encode()
    if case.kernel:
        return preprocess(HERE / "kernels" / case.kernel)
    if case.sample:
        if p4_include is None:
            sys.exit(f"{case.name} needs --p4-include, the include folder of the compiler under test")
        return preprocess(shared / "p4" / "samples" / f"{case.sample}.p4", "-undef", "-nostdinc", f"-I{p4_include}")
    if not Path(case.library).exists():
        sys.exit(f"{case.name} needs the Debian package {case.package}")
    return preprocess(Path(case.library), PORTABLE, f"-D{case.define}")


def test_script(case: Case) -> str:
    if case.seeded:
        fault = f"sed {shlex.quote(case.seeded)} good.s >bad.s"
        build = f"{case.compiler} -w -S input.c -o good.s && {fault} && gcc bad.s -o built"
        origin, test = "Seeded fault.", f"miscompiles {shlex.quote(build)}"
    elif case.sample:
        origin, test = "Real.", f"p4_bug {shlex.quote(case.pattern)}"
    else:
        origin, test = "Real.", f"crashes {shlex.quote(case.pattern)} {case.compiler}"
    return f'#!/bin/sh\n# {origin}\n. "$(dirname "$0")/../gates.sh"\n{test}\n'


def reproduces(case: Case, folder: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / case.input_name, scratch)
        return subprocess.run([folder / "test.sh"], cwd=scratch, capture_output=True, check=False).returncode == 0


def materialise(case: Case, shared: Path, work: Path, p4_include: Path | None) -> Path:
    """Returns the case's folder under `work`, writing and checking it if it is not there yet."""
    folder = work / case.name
    test = folder / "test.sh"
    if test.exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    if not (work / "gates.sh").exists():
        shutil.copyfile(shared / "reduce" / "gates.sh", work / "gates.sh")
    ready = shared / "reduce" / case.name
    text = (ready / case.input_name).read_bytes() if case.shared else source(case, shared, p4_include)
    (folder / case.input_name).write_bytes(text)
    test.write_text((ready / "test.sh").read_text() if case.shared else test_script(case))
    test.chmod(0o755)
    if not reproduces(case, folder):
        test.unlink()
        sys.exit(f"{case.name} does not fail here; check the compilers that its test names")
    return folder
