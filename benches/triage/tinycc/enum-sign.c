int printf(const char *, ...);
enum colour { RED, GREEN } shade = RED;
int main(void) { printf("%d\n", shade - 1 < 0); return 0; }
