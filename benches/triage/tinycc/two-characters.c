int printf(const char *, ...);
int main(void) { printf("%d\n", 'ab'); return 0; }
