// only: -O2
volatile long sink;

static int is_odd(long n);
static int (*volatile by_pointer)(long) = is_odd;

__attribute__((noinline)) static int is_even(long n) {
  for (int i = 0; i < 2; i++) sink++; // entries=10000001 iterations=20000002
  if (n == 0) return 1;
  return by_pointer(n - 1);
}

static int is_odd(long n) {
  if (n == 0) return 0;
  __attribute__((musttail)) return is_even(n - 1);
}

int main(void) { return !is_even(20000000); }
