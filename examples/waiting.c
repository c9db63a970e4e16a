#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 23, ROUNDS = 3000000 };

__attribute__((noinline)) unsigned chase(const unsigned *next) {
  unsigned at = 0;
  for (int step = 0; step < ROUNDS; step++) at = next[at];
  return at;
}

__attribute__((noinline)) unsigned mix(unsigned seed, int length) {
  for (int i = 0; i < length; i++) seed = seed * 31 + (seed >> 7);
  return seed;
}

int main(void) {
  unsigned *next = malloc(CELLS * sizeof *next), sum = 0;
  for (unsigned i = 0; i < CELLS; i++) next[i] = (i * 1664525 + 1013904223) % CELLS;
  for (int round = 0; round < 4 * ROUNDS; round++) sum += mix(round, 1 + round % 6);
  printf("%u\n", sum + chase(next));
}
