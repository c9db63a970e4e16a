#include "random.h"

void fill_random(int *values, int count, int limit) {
  static unsigned long long state = 1;
  for (int i = 0; i < count; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    values[i] = (state >> 33) % limit;
  }
}
