/* Two loops of which only one can be vectorised. Try `llheat run --machine` on it. */

__attribute__((noinline)) void axpy(float *y, const float *x, float a, int n) {
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}

__attribute__((noinline)) float dot(const float *x, const float *y, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

static float x[4096], y[4096];

int main(void) {
  float total = 0;
  for (int round = 0; round < 20000; round++) {
    axpy(y, x, 2, 4096);
    /* This one is too short for the vector body, and the next fails the overlap check. */
    axpy(y, x, 2, 7);
    axpy(y + 1, y, 1, 100);
    total += dot(x, y, 1024);
  }
  return total != 0;
}
