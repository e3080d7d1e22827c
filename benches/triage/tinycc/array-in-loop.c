int printf(const char *, ...);
int main(void) {
  int turn, sum = 0, length = 100000;
  for (turn = 0; turn < 1000; turn++) {
    char row[length];
    row[0] = 1;
    sum += row[0];
    if (sum) continue;
  }
  printf("%d\n", sum);
  return 0;
}
