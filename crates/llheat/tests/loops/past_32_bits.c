// only: clang-22 -O2
volatile int sink;

int main(void) {
  for (long i = 0; i < 5000000011; i++) // entries=1 iterations=5000000011 header_count=5000000012 min=5000000011 max=5000000011
    sink = 0;
  for (long i = 0; i < 1L << 62; i++) {} // iterations=4611686018427387904 max=4611686018427387904
}
