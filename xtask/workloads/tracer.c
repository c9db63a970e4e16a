/* Counts each pair of consecutive blocks in a frame, and writes them to the file `trace`. */
#include <stdio.h>

enum { SLOTS = 1 << 20 };
static struct {
  unsigned from, to;
  unsigned long count;
} pairs[SLOTS];

void trace_block(unsigned *previous, unsigned block) {
  unsigned at = (*previous * 40503 + block * 2654435761u) % SLOTS;
  while (pairs[at].count && (pairs[at].from != *previous || pairs[at].to != block)) at = (at + 1) % SLOTS;
  pairs[at].from = *previous, pairs[at].to = block, pairs[at].count++;
  *previous = block;
}

__attribute__((destructor)) static void write_trace(void) {
  FILE *out = fopen("trace", "w");
  for (int at = 0; at < SLOTS; at++)
    if (pairs[at].count) fprintf(out, "%u %u %lu\n", pairs[at].from, pairs[at].to, pairs[at].count);
  fclose(out);
}
