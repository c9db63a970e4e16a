#include <stdarg.h>
#include <stdlib.h>
volatile int sink;
#define STEP sink = sink * 3 + x;
#define SOME STEP STEP STEP STEP
#define MANY SOME SOME SOME SOME SOME SOME SOME SOME SOME SOME
int elsewhere(int);
int large(int x) { MANY return sink; }
int small(int x) { SOME SOME return sink; }
__attribute__((noinline)) int never(int x) { return x + sink; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int odd(int);
int even(int n) { return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; }
int first(int n, ...) { va_list v; va_start(v, n); n = va_arg(v, int); va_end(v); return n; }
static int left(int x) { return x + 1; }
int right(int x) { return x - 1; }
int (*volatile ways[])(int) = {left, left, left, right};
void rarely(int x) {
  small(x);
}
int main(int argc, char **argv) {
  for (int i = 0; i < 100000; i++) {
    large(i);
    never(i);
    elsewhere(i);
    ways[i % 4](i);
    first(1, i);
  }
  large(argc);
  rarely(argc);
  sink = fib(3) + even(4);
  if (argc > 9)
    abort();
}
