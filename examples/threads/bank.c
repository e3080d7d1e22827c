/* Tellers move money between accounts at once, so no two runs print the same. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { ACCOUNTS = 4, TELLERS = 3, TRANSFERS = 40, OPENING = 100 };

static int balances[ACCOUNTS] = {OPENING, OPENING, OPENING, OPENING};
static int tickets;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int smaller(int left, int right) {
  return left < right ? left : right;
}

static int account_of(int ticket, int teller) {
  return (ticket * 7 + teller) % ACCOUNTS;
}

static int debit(int balance, int amount) {
  return balance - amount;
}

static int credit(int balance, int amount) {
  return balance + amount;
}

static int total(void) {
  int sum = 0;
  for (int account = 0; account < ACCOUNTS; account++)
    sum += balances[account];
  return sum;
}

static int transfer(int from, int to, int wanted) {
  int amount = smaller(wanted, balances[from]);
  balances[from] = debit(balances[from], amount);
  balances[to] = credit(balances[to], amount);
  return total();
}

static void *work(void *name) {
  int teller = *(int *)name;
  for (int round = 0; round < TRANSFERS; round++) {
    pthread_mutex_lock(&lock);
    int ticket = tickets++;
    transfer(account_of(ticket, teller), round % ACCOUNTS, 10 + 30 * teller);
    pthread_mutex_unlock(&lock);
    usleep(20);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[TELLERS];
  int names[TELLERS];
  for (int teller = 0; teller < TELLERS; teller++) {
    names[teller] = teller;
    pthread_create(&threads[teller], NULL, work, &names[teller]);
  }
  for (int teller = 0; teller < TELLERS; teller++)
    pthread_join(threads[teller], NULL);
  printf("%d %d %d %d\n", balances[0], balances[1], balances[2], balances[3]);
  return 0;
}
