#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int sink;

static void give_up(void) { exit(0); }

static void at_exit(void) {
  for (int i = 0; i < 3; i++) sink++; // entries=4 iterations=12
}

__attribute__((constructor)) static void before(void) {
  for (int i = 0; i < 2; i++) sink++; // entries=1 iterations=2
}

__attribute__((destructor)) static void after(void) {
  for (int i = 0; i < 5; i++) sink++; // entries=4 iterations=20
}

int main(void) {
  atexit(at_exit);
  if (!fork())
    for (int i = 0; i < 9; i++) // entries=1 iterations=5 unfinished=1 min=null
      if (i == 4) exit(0);
  if (!fork())
    for (int i = 0; i < 9; i++) { // entries=1 iterations=3 unfinished=1
      if (i < 2) continue;
      give_up();
      break;
    }
  if (!fork())
    while (1) { // entries=1 iterations=6 unfinished=1
      if (++sink < 8) continue;
      fflush(0);
      exit(0);
    }
  if (!fork())
    for (int i = 0; i < 9; i++) // entries=1 iterations=8 unfinished=1
      if (i == 7) abort();
  while (1) // entries=1 iterations=5 min=5 unfinished=0
    if (wait(0) < 0) goto done;
done:
  exit(0);
}
