// Loops that become each kind of vector instruction.
float sum(const float *a, int n) {
  float total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}

void widen(long *restrict to, const unsigned char *from, const int *limit, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] < (unsigned)limit[i] ? from[i] * 3 : -1;
}

void pairs(double *restrict to, const double *from, int n) {
  for (int i = 0; i < n; i++) to[i] = __builtin_fabs(from[2 * i]) - from[2 * i + 1];
}

void gather(int *restrict to, const int *from, const int *places, int n) {
  for (int i = 0; i < n; i++)
    if (places[i] > 0) to[i] = from[places[i]];
}

#ifdef UNUSUAL
__attribute__((UNUSUAL)) void other(int);
void caller(void) { other(1); }
#endif
