// Spends its time in known places: templates, recursion, inlined code, a thread and a handler.
#include <pthread.h>
#include <signal.h>
#include <time.h>

#define CALLED __attribute__((noinline))
#define SPIN(millions) for (volatile long i = 0; i < (millions) * 1000000L; i = i + 1) {}

volatile int after;

template <class T> CALLED void leaf(int millions) { SPIN(millions); after = sizeof(T); }
CALLED void descend(int depth) { if (depth) descend(depth - 1); leaf<int>(8); after = 0; }
inline __attribute__((always_inline)) void inlined() { SPIN(20); leaf<char>(20); }
CALLED void middle() { inlined(); after = 0; }
CALLED void clocks() { timespec now; for (int i = 0; i < 500000; i++) clock_gettime(CLOCK_MONOTONIC, &now); }
CALLED void handler(int) { leaf<short>(20); after = 0; }
CALLED void interrupted() { raise(SIGUSR1); after = 0; }

CALLED void *helper(void *) {
  pthread_setname_np(pthread_self(), "helper thread");
  leaf<long>(20);
  return nullptr;
}

int main() {
  pthread_t thread;
  pthread_create(&thread, nullptr, helper, nullptr);
  signal(SIGUSR1, handler);
  descend(3);
  middle();
  interrupted();
  clocks();
  pthread_join(thread, nullptr);
}
