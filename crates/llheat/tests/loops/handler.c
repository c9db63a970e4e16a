#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recover;
volatile int sink, *volatile nowhere;

static void on_fault(int number) { siglongjmp(recover, number); }

static void finishes(void) {
  for (int i = 0; i < 4; i++) sink++; // entries=1 iterations=4 quality=exact
}

static void faults(void) {
  for (int i = 0; i < 100; i++) // entries=1 iterations=11 header_count=11 unfinished=1 quality=lower-bound
    if (i == 10) *nowhere = 1;
}

int main(void) {
  signal(SIGSEGV, on_fault);
  if (!sigsetjmp(recover, 1)) faults();
  finishes();
}
