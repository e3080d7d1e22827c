int printf(const char *, ...);
int main(void) { printf("%d %d\n", (int)sizeof 2147483648, -2147483648 < 0); return 0; }
