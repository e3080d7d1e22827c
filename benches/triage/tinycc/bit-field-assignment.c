int printf(const char *, ...);
struct { unsigned small : 3; } s;
int main(void) { int wide = 13; printf("%d\n", s.small = wide); return 0; }
