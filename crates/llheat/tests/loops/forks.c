#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int sink;

static void work(int n) {
  for (int i = 0; i < n; i++) // entries=10 iterations=7000021 min=7 max=1000000
    sink++;
}

static void leave(int i) { if (i == 2) _exit(0); }

int main(int argc, char **argv) {
  if (argc > 1) return work(7), 0;

  /* A child that leaves the loop does not end its parent's entry. */
  for (int i = 0; i < 4; i++) // entries=1 iterations=4 min=4 max=4 unfinished=0
    if (fork() == 0) return work(1000000), 0;
  for (int i = 0; i < 2; i++) // entries=1 iterations=2 min=2 max=2 unfinished=0
    if (syscall(SYS_fork) == 0) work(1000000), _exit(0);
  work(1000000);

  char *again[] = {argv[0], "again", 0};
  for (int i = 0; i < 2; i++) // entries=1 iterations=2 min=2 max=2 unfinished=0
    if (vfork() == 0) {
      execv("/proc/self/exe", again);
      _exit(1);
    }
  if (fork() == 0)
    for (int i = 0; i < 9; i++) // entries=1 iterations=3 unfinished=1
      leave(i);
  while (wait(0) > 0) {} // entries=1 iterations=9

  for (int i = 0; i < 9; i++) // entries=1 iterations=4 unfinished=1
    execv(i < 3 ? "/no/such/program" : "/proc/self/exe", again);
}
