int printf(const char *, ...);
struct mixed { char first; int middle : 4; short last : 4; };
int main(void) { printf("%d\n", (int)sizeof(struct mixed)); return 0; }
