int printf(const char *, ...);
long long wide = 0x100000001LL;
int main(void) {
  switch (wide) {
  case 1: printf("narrow\n"); break;
  case 0x100000001LL: printf("wide\n");
  }
  return 0;
}
