#include <signal.h>
#include <sys/time.h>

static volatile int ticks, sink;

/* The handler interrupts this very loop, and adds to the same counters. */
static void spin(int n) {
  for (int i = 0; i < n; i++) // max=40 unfinished=0
    if (i & 1) sink++;
}

static void on_tick(int number) { spin(number), ticks++; }

int main(void) {
  struct itimerval often = {{0, 50}, {0, 50}}, never = {{0, 0}, {0, 0}};
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, 0);
  setitimer(ITIMER_REAL, &often, 0);
  while (ticks < 2000) spin(40), spin(3); // entries=1
  setitimer(ITIMER_REAL, &never, 0);
}
