int printf(const char *, ...);
double zero;
int main(void) { double odd = zero / zero; int same = odd == odd; printf("%d %d\n", same, !(odd < 1)); return 0; }
