#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
int digits(unsigned);
volatile int sink;
static int twice(int x) { return 2 * x; }
int (*volatile step)(int) = twice;
static void *worker(void *unused) {
  int i = 0;
again:
  sink = step(i);
  if (++i < 40) goto again;
  return unused;
}
int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, 0, worker, 0);
  pthread_join(thread, 0);
  for (int i = 0; i < 1000; i++) {
    sink = digits(i);
    if (argc > 1 && i == 99) raise(SIGKILL);
  }
  return 0;
}
