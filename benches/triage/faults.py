"""The seeded faults: what each does to the assembly, and the commits in which it lives."""

from dataclasses import dataclass

COMMITS = 400
VERSIONS = {"1": 20, "2": 110, "3": 200, "4": 290, "5": 380}
NEVER = COMMITS + 1


@dataclass(frozen=True)
class WrongCode:
    """A peephole gone wrong. `pattern` reads the same to sed -E and to Python."""

    name: str
    stage: str
    introduced: int
    fixed: int
    pattern: str
    replacement: str

    def script(self, _commit: int) -> str:
        return f"s/{self.pattern}/{self.replacement}/g\n"


@dataclass(frozen=True)
class Crash:
    """The first group of `pattern` is text from the case, and `\\1` puts it in the message."""

    name: str
    introduced: int
    fixed: int
    pattern: str
    message: str = ""
    frames: tuple[str, ...] = ()
    reworded: tuple[int, str] = (NEVER, "")
    stage: str = "0-select"

    def script(self, commit: int) -> str:
        if not self.message:
            return f"/{self.pattern}/q11\n"
        message = self.reworded[1] if commit >= self.reworded[0] else self.message
        # As in a real compiler, the way to the faulty code depends on the program.
        ways = {r"\tcall mix": ("lowerCall", "lowerBlock"), r"\tjge ": ("lowerLoop", "lowerBlock"), "": ("lowerBlock",)}
        script = ""
        for context, callers in ways.items():
            stack = enumerate([*self.frames, *callers, "lowerFunction", "main"])
            trace = "".join(
                rf"    #{n} 0x{0x401000 + 64 * n + commit:x} in {name} {name}.cpp:{len(name) + commit // 90}\n"
                for n, name in stack
            )
            script += rf"/{context or '^'}/{{/{self.pattern}/{{s/.*{self.pattern}.*/{message}\n{trace}/;q70}}}}" + "\n"
        return script


Fault = WrongCode | Crash

NO_REGISTER = "seeded: RegAlloc.cpp:212: void assign(Interval\\&): Assertion `!free.empty()' failed."
BAD_WIDTH = "seeded: Legalize.cpp:88: Type widen(Type): Assertion `isLegal(type)' failed."
FAULTS: list[Fault] = [
    WrongCode("logical shift of signed", "shifts", 0, 331, r"\tsar([lq]) ", r"\tshr\1 "),
    WrongCode("char not sign-extended", "casts", 64, NEVER, r"\tmovsb([lq]) ", r"\tmovzb\1 "),
    WrongCode("short sign-extended", "casts", 0, 247, r"\tmovzw([lq]) ", r"\tmovsw\1 "),
    WrongCode("dividend not extended", "division", 133, NEVER, r"\tcltd\n", r"\txorl %edx,%edx\n"),
    WrongCode("unsigned below as signed", "branches", 171, 352, r"\tjae ", r"\tjge "),
    WrongCode("at most as below", "branches", 0, NEVER, r"\tjg ", r"\tjge "),
    WrongCode("long negation as complement", "arithmetic", 88, 247, r"\tnegq ", r"\tnotq "),
    WrongCode("long product truncated", "arithmetic", 152, NEVER, r"(\timulq [^\n]*,%rax\n)", r"\1\tcltq\n"),
    WrongCode("last word of a struct", "memory", 45, 312, r"\trep movsq", r"\tdecl %ecx\n\trep movsq"),
    WrongCode("unsigned division as signed", "division", 0, 224, r"\txorq %rdx,%rdx\n\tdivq ", r"\tcqto\n\tidivq "),
    WrongCode("long shift truncated", "shifts", 187, 268, r"(\tsalq \$[0-9][0-9],%rax\n)", r"\1\tcltq\n"),
    WrongCode("complement dropped", "arithmetic", 0, 75, r"\tnotl [^\n]*\n", ""),
    WrongCode("or as xor with large constant", "arithmetic", 140, NEVER, r"\torl (\$[0-9]{5})", r"\txorl \1"),
    WrongCode("decrement as increment", "memory", 305, NEVER, r"\tdecl ([a-z][a-z0-9_]*\()", r"\tincl \1"),
    WrongCode(
        "negative case missed", "branches", 122, 343, r"(\tcmpl \$-[0-9]+,-[0-9]+\(%rbp\)\n)\tje [^\n]*\n", r"\1"
    ),
    WrongCode("variable shift is one short", "shifts", 232, NEVER, r"\tsall %cl,", r"\tdecb %cl\n\tsall %cl,"),
    Crash(
        "select srem",
        0,
        158,
        r"\tidivq ([^\n]*)\n\tmovq %rdx",
        r"LLVM ERROR: Cannot select: t7: i64 = srem t2, \1",
        ("cannotSelect", "select"),
    ),
    Crash(
        "select fptosi",
        97,
        NEVER,
        r"\tcvttsd2si ([^\n]*)",
        r"LLVM ERROR: Cannot select: t9: i32 = fp_to_sint \1",
        ("cannotSelect", "select"),
    ),
    Crash(
        "large frame",
        0,
        NEVER,
        r"\tsubq \$([0-9]{4,}),%rsp",
        r"LLVM ERROR: frame of \1 bytes cannot be addressed",
        ("emitPrologue",),
        (255, r"LLVM ERROR: a stack frame of \1 bytes cannot be addressed"),
    ),
    Crash("float multiply spill", 0, 145, r"\tmulss ([^\n]*)", NO_REGISTER, ("assign", "allocate")),
    Crash("indirect call spill", 274, NEVER, r"\tcall \*([^\n]*)", NO_REGISTER, ("assign", "allocate")),
    Crash("wide and", 52, 322, r"\tandq ([^\n]*)", BAD_WIDTH, ("widen", "legalizeLogic")),
    Crash("long double", 166, NEVER, r"\tfldt ([^\n]*)", BAD_WIDTH, ("widen", "legalizeFloat")),
    Crash("long complement signal", 30, 236, r"\tnotq "),
    Crash("unsigned long shift signal", 181, NEVER, r"\tshrq %cl"),
    Crash(
        "six arguments",
        215,
        364,
        r"\tmovl ([^\n]*),%r9d",
        r"case.c:1:1: internal compiler error: in assign_parm, at function.cc:2931",
        ("assign_parm", "expand_call"),
    ),
]


def alive(commit: int) -> list[Fault]:
    return [fault for fault in FAULTS if fault.introduced <= commit < fault.fixed]


def passes(faults: list[Fault], commit: int) -> dict[str, str]:
    """The files of a compiler that has these faults."""
    files = {f"passes/{fault.stage}.sed": "" for fault in FAULTS}
    for fault in faults:
        files[f"passes/{fault.stage}.sed"] += fault.script(commit)
    return files
