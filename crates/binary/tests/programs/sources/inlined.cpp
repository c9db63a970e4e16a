// Inlined templates, members and lambdas, with no library, so that it builds for any processor.
#include "inlined.h"

extern "C" int imported(int);
extern "C" int other(int);

namespace shapes {
int Grid::count(int limit) const {
  int found = 0;
  each(cells, size, [&](int cell) { found += clamp(cell, 0, limit) + at(cell); });
  return found;
}
} // namespace shapes

// The linker drops this one, and leaves its debug information.
__attribute__((visibility("hidden"))) int unused(int value) { return clamp(sink, value, 9) * 3; }

static __attribute__((noinline)) long total(const long *values, int size) {
  long sum = 0;
  each(values, size, [&](long value) { sum += clamp<long>(value, -5, sink); });
  return sum;
}

extern "C" long entry(const long *values, int size) {
  if (__builtin_expect(size < 0, 0))
    return imported(clamp(size, -9, sink));
  return total(values, size) + other(size) + twice(size) + total(values + 1, size);
}
