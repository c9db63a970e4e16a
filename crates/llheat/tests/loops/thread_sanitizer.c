// only: clang-14
// flags: -fsanitize=thread
#include <pthread.h>
#include <unistd.h>

static void *work(void *unused) {
  for (volatile int i = 0; i < 30; i++) {} // entries=5 iterations=150
  return 0;
}

/* Nothing orders these threads, and each takes over the counters of the one before. */
int main(void) {
  for (int i = 0; i < 5; i++) { // entries=1 iterations=5
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_detach(thread);
    usleep(50000);
  }
}
