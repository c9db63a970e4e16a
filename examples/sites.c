/* One function with a hot and a cold call site. Try `llheat calls` on it. */

#define ROUND(n) x = (x ^ (x >> 13)) * 2654435761u + n; if (x % 7 == 3) x += table[x % 64];

unsigned table[64];

unsigned hash(unsigned x) {
  ROUND(1) ROUND(2) ROUND(3) ROUND(4) ROUND(5) ROUND(6) ROUND(7) ROUND(8)
  return x;
}

int main(int argc, char **argv) {
  unsigned sum = hash(argc);
  for (unsigned key = 0; key < 1000000; key++) sum += hash(key);
  return sum == 0;
}
