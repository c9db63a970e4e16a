/* A loop whose overlap check always fails. Try `llheat audit` on it. */

int cells[4096];
volatile int count = 1000;

__attribute__((noinline)) void shift(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] / 2 + 1;
}

int main(void) {
  for (int round = 0, rounds = count; round < rounds; round++) shift(cells + 1, cells, count);
  return cells[5] == 0;
}
