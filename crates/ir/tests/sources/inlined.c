void step(int);

static inline __attribute__((always_inline)) void inner(int n) {
  for (int i = 0; i < n; i++)
    step(i);
}

static inline __attribute__((always_inline)) void middle(int n) {
  { inner(n); }
}

void outer(int a, int b) {
  middle(a);
  middle(b);
  step(-1);
}
