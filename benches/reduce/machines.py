"""A generator unlike Csmith: state machines and loop nests over arrays, free of undefined behaviour.

All arithmetic is unsigned, divisors are odd, and shift counts and indices are masked.
"""

import random
import sys

SCALARS = ["unsigned char", "unsigned short", "unsigned int", "unsigned long long", "signed char", "short", "int"]
LENGTH = 8
ARRAYS = 6
FIELDS = 6
STATES = 4


class Writer:
    """Writes one program from a seed."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.stages = 0

    def place(self, counters: list[str]) -> str:
        index = f"({self.random.choice(counters)} + {self.random.randrange(LENGTH)}) & {LENGTH - 1}"
        return self.random.choice(
            [
                f"bank{self.random.randrange(ARRAYS)}[{index}]",
                f"unit->reg{self.random.randrange(FIELDS)}",
                f"unit->lanes[{index}]",
                "acc",
            ]
        )

    def value(self, counters: list[str], depth: int) -> str:
        if depth == 0:
            if self.random.random() < 0.25:
                return f"{self.random.getrandbits(self.random.choice([3, 8, 16, 32]))}u"
            return f"(word){self.place(counters)}"
        left, right, other = (self.value(counters, self.random.randrange(depth)) for _ in range(3))
        return self.random.choice(
            [
                f"({left} {self.random.choice('+-*&|^')} {right})",
                f"({left} {self.random.choice('+-*&|^')} {right})",
                f"({left} {self.random.choice(['<<', '>>'])} ({right} & 31))",
                f"({left} {self.random.choice('/%')} ({right} | 1))",
                f"({left} {self.random.choice(['<', '>=', '=='])} {right} ? {other} : {left})",
                f"rotate({left}, {right})",
                f"(word)({self.random.choice(SCALARS)}){left}",
            ]
        )

    def block(self, counters: list[str], depth: int) -> list[str]:
        lines = [line for _ in range(self.random.randint(2, 3)) for line in self.statement(counters, depth)]
        return [f"  {line}" for line in lines]

    def statement(self, counters: list[str], depth: int) -> list[str]:
        kind = self.random.choice(["assign", "assign", "for", "if", "switch"]) if depth else "assign"
        if kind == "assign":
            return [f"{self.place(counters)} {self.random.choice(['=', '=', '^=', '|='])} {self.value(counters, 3)};"]
        if kind == "if":
            test = f"if ({self.value(counters, 1)} > {self.value(counters, 1)}) {{"
            return [test, *self.block(counters, depth - 1), "} else {", *self.block(counters, depth - 1), "}"]
        if kind == "for":
            counter = f"i{len(counters)}"
            head = f"for (word {counter} = 0; {counter} < {self.random.randint(2, LENGTH)}; {counter}++) {{"
            return [head, *self.block([*counters, counter], depth - 1), "}"]
        lines = ["switch (unit->state) {"]
        for state in self.random.sample(range(STATES), 2):
            move = f"  unit->state = STATE{self.random.randrange(STATES)};"
            lines += [f"case STATE{state}:", *self.block(counters, depth - 1), move, "  break;"]
        return [*lines, "default:", f"  unit->state = STATE{self.random.randrange(STATES)};", "}"]

    def stage(self) -> list[str]:
        start = f"stage{self.random.randrange(self.stages)}(unit, tick + 1)" if self.stages else "tick"
        head = f"word stage{self.stages}(struct unit *unit, word tick) {{"
        self.stages += 1
        return [head, f"  word acc = {start};", *self.block(["tick"], 2), "  return acc;", "}"]

    def program(self, stages: int) -> str:
        lines = ["int printf(const char *, ...);", "typedef unsigned int word;"]
        lines += [f"enum state {{ {', '.join(f'STATE{state}' for state in range(STATES))} }};", "struct unit {"]
        lines += [f"  {self.random.choice(SCALARS)} reg{field};" for field in range(FIELDS)]
        lines += [f"  word lanes[{LENGTH}];", "  enum state state;", "};"]
        for bank in range(ARRAYS):
            values = ", ".join(str(self.random.randrange(128)) for _ in range(LENGTH))
            lines.append(f"{self.random.choice(SCALARS)} bank{bank}[{LENGTH}] = {{{values}}};")
        lines.append("static word rotate(word x, word n) { return x << (n & 31) | x >> (-n & 31); }")
        for _ in range(stages):
            lines += self.stage()
        lines += ["int main(void) {", "  static struct unit unit;", "  word digest = 0;"]
        lines.append("  for (word tick = 0; tick < 3; tick++) {")
        lines += [f"    digest = digest * 31 + stage{stage}(&unit, tick);" for stage in range(stages)]
        lines += ["  }", f"  for (word i = 0; i < {LENGTH}; i++) {{"]
        lines += [f"    digest = digest * 31 + (word)bank{bank}[i];" for bank in range(ARRAYS)]
        lines += ["  }", '  printf("%u\\n", digest);', "  return 0;", "}", ""]
        return "\n".join(lines)


def generate(seed: int) -> str:
    return Writer(seed).program(stages=10)


if __name__ == "__main__":
    sys.stdout.write(generate(int(sys.argv[1])))
