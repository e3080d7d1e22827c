int printf(const char *, ...);
double zero;
int main(void) { printf("%f\n", -zero); return 0; }
