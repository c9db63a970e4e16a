// Every way that C has to pass control, and the instructions that only some programs use.
#include <stdarg.h>

typedef int quad __attribute__((vector_size(16)));
struct pair { char *text; long length; };

int next(int);
struct pair split(char *);
_Noreturn void stop(void);
__attribute__((cold)) void rare(void);
__attribute__((returns_twice)) int mark(void);
int unprototyped();

int loops(int n, int *values) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (__builtin_expect(values[i] == -1, 0)) rare();
    if (!values || values[i] > 1) continue;
    do sum += next(i); while (sum < 0);
  }
  while (__builtin_expect(next(sum), 1))
    if (mark()) stop();
  return sum + unprototyped(n);
}

int choose(int key) {
  switch (key) {
  case 1: case 2: return next(3);
  case 7: rare();
  case -9: return next(key);
  default: return 0;
  }
}

int interpret(const char *code) {
  static void *const table[] = {&&add, &&end};
  int sum = 0;
  goto *table[*code++ & 1];
add:
  sum += next(sum);
  goto *table[*code++ & 1];
end:
  return sum;
}

int jump(int x) {
  __asm__ volatile("nop");
  __asm__ goto("" : "+r"(x) : : : one, two);
  return x;
one:
  return next(1);
two:
  return next(2);
}

int atomics(long *count, char **slot, char *old) {
  while (!__atomic_compare_exchange_n(slot, &old, 0, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    if (old == (char *)count) rare();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (__atomic_exchange_n(slot, old, __ATOMIC_ACQ_REL)) __atomic_store_n(count, 1, __ATOMIC_RELEASE);
  return __atomic_fetch_add(count, 1, __ATOMIC_RELAXED) == 1 || __atomic_load_n(count, __ATOMIC_ACQUIRE);
}

quad vectors(quad a, quad b, double x) {
  a = __builtin_shufflevector(a, b, 0, 5, 2, 7) + (a > b);
  if (a[1] == 0 || -x < 1.5) a[2] = next(0);
  return a;
}

int variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  while (split(va_arg(list, char *)).text) count++;
  va_end(list);
  return count;
}

int wide(__int128 x) { return x == -1 ? next(1) : x == 1 ? next(2) : x == 0xffffffffffffffff ? next(3) : 0; }

__attribute__((weak, minsize)) int replaceable(int x) { __attribute__((musttail)) return next(x); }
__attribute__((naked)) void bare(void) { __asm__("ret"); }
int other_name(int) __attribute__((alias("choose")));
extern inline __attribute__((gnu_inline, always_inline)) int borrowed(int x) { return x + 1; }
int indirect(int (*f)(int)) { return f(other_name(borrowed(1))); }

#line 7 "elsewhere é.c"
int moved(int x) {
#line 90 "and again.c"
  return x ? next(x) : 0;
}
