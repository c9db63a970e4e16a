#include <pthread.h>
#include <ucontext.h>

static ucontext_t fiber, home;

static void inner(void) {
  for (volatile int i = 0; i < 300000; i++) {} // entries=12 iterations=3600000
}

static void body(void) {
  for (int i = 0; i < 10; i++) // entries=1 iterations=6 unfinished=1
    inner(), swapcontext(&fiber, &home);
}

static void *resume(void *unused) {
  swapcontext(&home, &fiber);
  return unused;
}

int main(void) {
  static char stack[1 << 16];
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, body, 0);
  for (int i = 0; i < 3; i++) { // entries=1 iterations=3
    pthread_t thread;
    resume(0);
    pthread_create(&thread, 0, resume, 0);
    inner(), inner();
    pthread_join(thread, 0);
  }
}
