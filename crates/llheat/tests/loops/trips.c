volatile int sink;

static void repeat(long n) {
  for (long i = 0; i < n; i++) // entries=9 min=0 max=1025 histogram=0:1,16:2,17:2,33:1,513:2,1025:1
    sink++;
}

/* Simple enough for the optimiser to vectorise, or to replace by a formula. */
static long sum(const int *values, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) // entries=3 iterations=357 min=40 max=200
    total += values[i];
  return total;
}

int main(void) {
  static int values[200];
  repeat(0), repeat(16), repeat(16), repeat(17), repeat(32), repeat(33);
  repeat(513), repeat(1024), repeat(1025);
  sink = sum(values, 117) + sum(values, 200) + sum(values, 40);
}
