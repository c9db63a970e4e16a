// status: 1
#include <signal.h>
#include <unistd.h>

int main(void) {
  execl("/no/such/program", "it", (char *)0);
  for (int i = 0; i < 5000; i++) // entries=1 iterations=301 unfinished=1 quality=lower-bound
    if (i == 300) raise(SIGKILL);
}
