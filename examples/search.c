/* Four threads look for a pattern each in one long text of four letters. */
#include <pthread.h>

#include "random.h"

enum { LENGTH = 250000, PATTERN = 9, THREADS = 4 };

static int text[LENGTH];

static void *count_matches(void *pattern_start) {
  const int *pattern = pattern_start;
  long matches = 0;
  for (int start = 0; start + PATTERN <= LENGTH; start++) {
    int same = 0;
    while (same < PATTERN && text[start + same] == pattern[same]) same++;
    matches += same == PATTERN;
  }
  return (void *)matches;
}

int main(void) {
  pthread_t threads[THREADS];
  fill_random(text, LENGTH, 4);
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, count_matches, text + 1000 * i);
  for (int i = 0; i < THREADS; i++) {
    void *matches;
    if (pthread_join(threads[i], &matches) != 0 || !matches) return 1;
  }
  return 0;
}
