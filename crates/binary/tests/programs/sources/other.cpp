#include "inlined.h"

volatile int sink;

extern "C" __attribute__((visibility("hidden"))) int other(int value) {
  return clamp(value, 3, twice(sink));
}
