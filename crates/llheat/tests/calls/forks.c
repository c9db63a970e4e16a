// The child's extra return and its exit cancel out in the counts of the loop's body.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int sink;
void step(void) { sink++; }
void end_child(int child) { if (child == 0) exit(0); }

int main(void) {
  for (int i = 0; i < 3; i++) {
    step(); // 3
    int child = fork(); // 3
    step(); // ~6
    end_child(child); // ~6
    step(); // 3
  }
  while (wait(0) > 0) {}
}
