// Nearly all time goes to the loop in `scan`, and to `step` and `often`, which it calls.
#include <stdlib.h>

volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned mix(unsigned value) {
  return (value ^ value >> 15) * 2654435761u;
}

static inline __attribute__((always_inline)) unsigned hash(unsigned value) {
  return mix(mix(mix(mix(value)))) % (sink | 1000003);
}

#define CALLED(name, factor) \
  __attribute__((noinline)) unsigned name(unsigned value) { return value * factor + sink; }
CALLED(step, 3)
CALLED(rare, 5)
#ifdef SLOW_CALLEE
CALLED(often, hash(value))
#else
CALLED(often, 7)
#endif
CALLED(never, 9)
unsigned (*volatile chosen)(unsigned) = often;

__attribute__((noinline)) unsigned scan(long count) { // sampled
  unsigned sum = 0;
  for (long i = 0; i < count; i++) {
    sum += hash(sum + i); // inlined
    sum += step(i);       // hot
    sum += chosen(i);     // indirect
    if (sink == 1)
      sum = never(sum) + rand(); // cold
  }
  return sum;
}

int main(int argc, char **argv) {
  sink = rare(scan(argc > 1 ? atol(argv[1]) : 20000000));
}
