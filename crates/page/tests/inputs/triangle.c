#include <stdlib.h>
volatile int sink;
static int square(int x) { return x * x; }
void triangle(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      sink += square(j);
}
void unused(int n) { while (n--) sink++; }
int main(int argc, char **argv) { triangle(atoi(argv[1])); }
