int printf(const char *, ...);
char row[40];
int calls;
int main(void) { printf("%d\n", (int)sizeof(calls++, row)); return 0; }
