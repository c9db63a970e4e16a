#include <stdexcept>
#include <string>
#include <vector>

volatile int sink;

struct Guard {
  ~Guard() {
    for (int i = 0; i < 2; i++) sink = i; // entries=19 iterations=38
  }
};

static void check(int value) {
  if (value % 3 == 2) throw std::runtime_error(std::to_string(value));
}

// The guard's destructor runs in this frame, so the end of each entry is seen.
static void guarded(int from) {
  Guard outer;
  for (int i = from; i < 6; i++) { // entries=3 iterations=6 min=1 max=3 unfinished=0
    Guard inner;
    check(i);
    check(i + 3);
  }
}

int main() {
  for (int from : std::vector<int>{0, 1, 2}) // entries=1 iterations=3
    try { guarded(from); } catch (const std::exception &) {}
  int left = 10;
  while (int now = left--) { // entries=1 iterations=10 header_count=11
    Guard guard;
    try { check(now); } catch (...) { continue; }
    sink = now;
  }
  try {
    do check(++left); while (true); // entries=1 iterations=3 max=3
  } catch (...) {}
}
