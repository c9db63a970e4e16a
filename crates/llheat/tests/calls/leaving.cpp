// A call's comment has the times that it ran, and ~ if the counts cannot show that exactly.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <ios>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

volatile int sink;
std::jmp_buf buffer;
void step() { sink = sink + 1; }
void jump(int i) { if (i % 4 == 0) longjmp(buffer, 1); }
void raise_if(int i) { if (i % 5 == 0) throw i; }
void quit(int i) { if (i == 6) exit(0); }

void harmless() {
  step(); // 1
  fflush(stdout); // 1
  step(); // 1
}

void returns(int i) {
  step(); // 20
  raise_if(i); // 20
  step(); // ~16
}

void goes_on(int i) {
  for (int round = 0; round < 1; round++) {
    step(); // 20
    jump(i); // 20
    step(); // 15
    step(); // 15
  }
}

void twice(int i) {
  for (int round = 0; round < 1; round++) {
    raise_if(i); // 20
    step(); // ~16
    raise_if(i + 1); // ~16
    step(); // 12
  }
}

void in_library(std::ios &stream) {
  stream.clear(std::ios::failbit); // 1
  step(); // ~0
}

int main() {
  harmless(); // 1
  std::ios stream(nullptr);
  stream.exceptions(std::ios::failbit);
  try { in_library(stream); } catch (...) {}
  for (volatile int i = 0; i < 20; i = i + 1) {
    try { returns(i); } catch (int) {}
    try { twice(i); } catch (int) {}
    if (!setjmp(buffer))
      goes_on(i); // 20
  }
  for (int i = 0;; i++) {
    quit(i); // 7
    step(); // 6
  }
}
