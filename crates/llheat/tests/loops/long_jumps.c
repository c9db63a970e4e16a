#include <setjmp.h>

static jmp_buf point;

static void restarted(void) {
  volatile int attempts = 0;
  setjmp(point);
  attempts++;
  for (int i = 0; i < 10; i++) // entries=3 iterations=15 min=10 max=10 unfinished=2
    if (attempts < 3 && i == attempts) longjmp(point, 1);
}

static void rejoined(void) {
  volatile int i, limit = 3;
  for (i = 0; i < limit; i++) // entries=2 iterations=5 min=2 max=3 unfinished=0
    setjmp(point);
  if (limit == 3) limit = 6, longjmp(point, 1);
}

int main(void) { restarted(), rejoined(); }
