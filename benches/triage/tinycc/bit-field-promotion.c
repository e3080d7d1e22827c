int printf(const char *, ...);
struct { unsigned small : 5; } s = {3};
int main(void) { printf("%d\n", s.small - 4 < 0); return 0; }
