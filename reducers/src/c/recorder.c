/* Put before a watched program, with __NUB_SLOTS defined. Every name is reserved, so none can clash. */
typedef unsigned long long __nub_word;
extern int __nub_print(int, const char *, ...) __asm__("dprintf");

static __nub_word __nub_count[__NUB_SLOTS];
static struct {
  __nub_word first, last, changes, values, truths, kinds, samples[16][2];
} __nub_slots[__NUB_SLOTS];

/* Zero, small, large or negative. */
static int __nub_kind(__nub_word value) { return value == 0 ? 0 : value < 64 ? 1 : (long long)value > 0 ? 2 : 3; }

static void __nub_note(int index, __nub_word value, int left, int right) {
  __typeof__(&__nub_slots[0]) slot = &__nub_slots[index];
  __nub_word operands[2] = {__nub_slots[left].last, __nub_slots[right].last};
  int kind = __nub_kind(operands[0]) * 4 + __nub_kind(operands[1]);
  if (!__nub_count[index]++)
    slot->first = value;
  slot->last = value;
  slot->changes |= value != slot->first;
  slot->values = slot->values * 1000003 + value + 1;
  slot->truths = slot->truths * 1000003 + !value + 1;
  if (!(slot->kinds >> kind & 1)) {
    slot->kinds |= 1 << kind;
    slot->samples[kind][0] = operands[0];
    slot->samples[kind][1] = operands[1];
  }
}

__attribute__((destructor)) static void __nub_report(void) {
  int index, kind;
  for (index = 1; index < __NUB_SLOTS; index++) {
    __typeof__(&__nub_slots[0]) slot = &__nub_slots[index];
    if (!__nub_count[index])
      continue;
    __nub_print(2, "\nnub-watch %d %llu %llu %llu %llu %llu", index, __nub_count[index], slot->first, slot->changes,
                slot->values, slot->truths);
    for (kind = 0; kind < 16; kind++)
      if (slot->kinds >> kind & 1)
        __nub_print(2, " %d %llu %llu", kind, slot->samples[kind][0], slot->samples[kind][1]);
  }
  __nub_print(2, "\nnub-watch\n");
}
