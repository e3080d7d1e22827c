int printf(const char *, ...);
long long wide = 0x100000005LL;
int main(void) { printf("%lld\n", (long long)(unsigned)wide); return 0; }
