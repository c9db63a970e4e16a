// The comment before each function gives the depths of its machine loops.
void work(int);
int next(void);
void abort(void) __attribute__((noreturn));
extern volatile int sink;

// loops: 1 2
void nested(int rows, int columns) {
  for (int row = 0; row < rows; row++) {
    int column = 0;
    do
      work(column);
    while (++column < columns);
  }
}

#define CASES(n)                                                                                   \
  case 0: sink = n; break;                                                                         \
  case 1: work(n); sink ^= 1; break;                                                               \
  case 2: sink += 7 + n; break;                                                                    \
  case 3: sink *= 5 + n; break;                                                                    \
  case 4: sink >>= n; break;                                                                       \
  case 5: sink |= 8 * n; break;

// loops: 1
void interpreter(void) {
  for (;;)
    switch (next()) {
      CASES(1)
    default: return;
    }
}

// loops:
void two_switches(int first, int second) {
  switch (first) { CASES(2) }
  switch (second) { CASES(3) }
}

// Each handler may also be a loop of its own.
// loops: 1 ...
void threaded(void) {
  static const void *const labels[] = {&&add, &&halve, &&end};
  goto *labels[next()];
add:
  sink += 3;
  goto *labels[next()];
halve:
  sink /= 2;
  goto *labels[next()];
end:
  sink = 0;
}

static __attribute__((noinline, noreturn, used)) void fail(void) {
  work(-1);
  abort();
}

// What follows each call jumps back, but is never reached from it.
// loops:
__asm__(".text\n.globl after_failure\n.type after_failure, %function\nafter_failure:\n"
#ifdef __aarch64__
        "cbz x0, 3f\n cbz x2, 5f\n 1: cbz x1, 2f\n cbz x3, 4f\n ret\n"
        "2: bl abort\n 3: b 1b\n 4: bl fail\n 5: b 1b\n"
#else
        "je 3f\n js 5f\n 1: jc 2f\n jo 4f\n ret\n"
        "2: call abort@PLT\n 3: jmp 1b\n 4: call fail\n 5: jmp 1b\n"
#endif
        ".size after_failure, . - after_failure");
