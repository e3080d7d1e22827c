"""Small random C programs without undefined behaviour, in which constructs are very unequally common."""

import random

TYPES = {
    "c": "signed char",
    "b": "unsigned char",
    "s": "short",
    "w": "unsigned short",
    "i": "int",
    "u": "unsigned",
    "l": "long",
    "m": "unsigned long",
}
RANGES = {
    "c": (-128, 127),
    "b": (0, 255),
    "s": (-32768, 32767),
    "w": (0, 65535),
    "i": (-30000, 30000),
    "u": (0, 2**32 - 1),
    "l": (-(2**30), 2**30),
    "m": (0, 2**64 - 1),
}

# A letter in braces is an input of that type, and a capital an output. Inputs never change, so nothing overflows.
STATEMENTS = [
    (900, "{I} = {i} + {i};"),
    (900, "{U} = {u} * {u} + {small};"),
    (700, "{U} ^= {u} >> {small};"),
    (600, "{I} = {b} - {s};"),
    (600, "{M} += {m} ^ {m};"),
    (500, "if ({i} > {i}) {U} += {small}; else {I} = {i} & {i};"),
    (400, "for (k = 0; k < {small}; k++) table[k & 3] += {u};"),
    (400, "{U} = mix({u}, {U});"),
    (300, "{I} = {i} == {i} ? {i} : -{i};"),
    (300, "{U} = {u} / ({u} | 1);"),
    (300, "{I} = {i} && !{b} || {s};"),
    (200, "{L} = {l} - {i};"),
    (200, "{U} = {u} << {small};"),
    (170, "{I} = {i} >> {small};"),
    (35, "{L} = {l} >> {small};"),
    (110, "{I} = {c} + {i};"),
    (70, "{I} = {w} ^ {i};"),
    (40, "{I} = {i} / {odd};"),
    (10, "{I} = {i} % {odd};"),
    (40, "if ({u} < {u}) {U} += {small};"),
    (16, "for (k = 0; k <= {small}; k++) {U} += {u};"),
    (14, "{L} = -{l};"),
    (12, "{L} = {l} * {l};"),
    (9, "copy = pair; {M} += copy.last;"),
    (9, "{M} = {m} / ({m} >> 40 | 1);"),
    (6, "{M} = {m} << 3{small};"),
    (5, "{I} = ~{i};"),
    (4, "{U} = {u} | 7{odd}001;"),
    (3, "{I} = {i}; {same}--;"),
    (4, "switch ({i} | -2) {{ case -2: {U} += 3; break; case 5: {U} = 1; break; default: {U} ^= 9; }}"),
    (2, "{U} = {u} << ({b} & 7 | 1);"),
    (60, "{L} = {l} % {odd};"),
    (30, "{{ double real = {i}; {I} = real; }}"),
    (14, "{{ int big[{odd}00]; big[{small}] = {i}; {I} = big[{again}]; }}"),
    (9, "{{ float real = {i}; real = real * real; {I} = real > 9; }}"),
    (5, "{{ unsigned (*call)(unsigned, unsigned) = mix; {U} = call({u}, 3); }}"),
    (22, "{M} = {m} & {m};"),
    (2, "{{ long double real = {i}; {I} = real + real > 9; }}"),
    (12, "{M} = ~{m};"),
    (4, "{M} = {m} >> ({b} & 31);"),
    (1, "{U} = six({u}, 1, 2, 3, 4, {u});"),
]

DEFINITIONS = {
    "k ": "int k;",
    "table": "unsigned table[4];",
    "mix": "static unsigned mix(unsigned x, unsigned y) { return x * 31 + y; }",
    "six": "static unsigned six(unsigned a, int b, int c, int d, int e, unsigned f) { return a + b + c + d + e + f; }",
    "pair": "struct { long first, middle, last; } pair = {1, 2, 3}, copy;",
}


class Holes(dict[str, str]):
    """Fills a statement's holes, and remembers the variables that it made."""

    def __init__(self, dice: random.Random) -> None:
        super().__init__()
        self.dice = dice
        self.declarations: dict[str, str] = {}
        self.last = {"small": "", "output": ""}

    def __missing__(self, hole: str) -> str:
        if hole == "small":
            self.last["small"] = str(self.dice.randint(1, 9))
        if hole in ("small", "again", "same"):
            return self.last["output" if hole == "same" else "small"]
        if hole == "odd":
            return str(self.dice.choice([3, 5, 7, 11, 13]))
        letter = hole.lower()
        name = f"{'in' if hole == letter else 'out'}_{letter}{self.dice.randint(0, 2)}"
        value = self.dice.randint(*RANGES[letter])
        self.declarations.setdefault(name, f"{TYPES[letter]} {name} = {value}{'u' if letter in 'um' else ''};")
        if hole != letter:
            self.last["output"] = name
        return name


def program(seed: int) -> str:
    dice = random.Random(seed)
    holes = Holes(dice)
    chosen = dice.choices([text for _, text in STATEMENTS], [weight for weight, _ in STATEMENTS], k=dice.randint(8, 30))
    body = "".join(f"  {text.format_map(holes)}\n" for text in chosen)
    results = [name for name in holes.declarations if name.startswith("out")] + ["table[1]"] * ("table" in body)
    shown = "".join(
        f'  printf("%{"l" * (name[4] in "lm" and name.startswith("out"))}x\\n", {name});\n' for name in results
    )
    top = ["int printf(const char *, ...);", *holes.declarations.values()]
    top += [text for word, text in DEFINITIONS.items() if word in body]
    return "\n".join(top) + f"\nint main(void) {{\n{body}{shown}  return 0;\n}}\n"
