/* The least that a bare Arm program needs: an entry point, and output and exit through semihosting. */
enum { WRITE_CHARACTER = 0x03, EXIT = 0x20, APPLICATION_EXIT = 0x20026 };

int main(void);

int semihost(int operation, const void *argument) {
  register int r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
#ifdef __thumb__
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
#else
  __asm__ volatile("svc 0x123456" : "+r"(r0) : "r"(r1) : "memory");
#endif
  return r0;
}

int putchar(int character) {
  semihost(WRITE_CHARACTER, &character);
  return character;
}

void _start(void) {
  int reason[2] = {APPLICATION_EXIT, main()};
  semihost(EXIT, reason);
}
