/* A tiny register machine that runs a fixed program and prints a checksum of everything it wrote. */
int printf(const char *, ...);

enum operation { LOAD, ADD, SHIFT, MIX };

struct instruction {
  enum operation operation;
  int target, source;
};

union word {
  unsigned bits;
  unsigned char bytes[4];
};

static const struct instruction program[] = {
    {LOAD, 0, 41}, {LOAD, 1, 7}, {ADD, 0, 1}, {SHIFT, 1, 3}, {MIX, 0, 1}, {ADD, 2, 0}, {MIX, 3, 2},
};

static union word registers[4];

static union word execute(const struct instruction *instruction) {
  union word result = registers[instruction->target];
  switch (instruction->operation) {
  case LOAD:
    result.bits = instruction->source;
    break;
  case ADD:
    result.bits += registers[instruction->source].bits;
    break;
  case SHIFT:
    result.bits <<= instruction->source;
    break;
  case MIX:
    result.bits ^= registers[instruction->source].bits * 2654435761u;
    break;
  }
  return result;
}

int main(void) {
  unsigned checksum = 0;
  for (unsigned step = 0; step < sizeof program / sizeof *program; step++) {
    union word *target = &registers[program[step].target];
    checksum = checksum * 31 + (*target = execute(&program[step])).bits;
  }
  printf("checksum %08x\n", checksum);
  return 0;
}
