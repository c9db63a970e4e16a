// The standard algorithms, with lambdas.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::vector<unsigned> keys(20000), work(keys.size());
  unsigned seed = 1;
  unsigned long check = 0;
  for (int round = 0; round < 150; round++) {
    std::generate(keys.begin(), keys.end(), [&] { return (seed = seed * 1664525 + 1013904223) >> 8; });
    for (unsigned pass = 0; pass < 100; pass++) {
      std::transform(keys.begin(), keys.end(), work.begin(), [=](unsigned key) { return key ^ (key >> 3) ^ pass; });
      check += std::accumulate(work.begin(), work.end(), 0u, [](unsigned sum, unsigned key) { return sum + (key & 255); });
    }
    check += std::count_if(keys.begin(), keys.end(), [](unsigned key) { return key % 4 == 0; });
    std::sort(keys.begin(), keys.end(), [](unsigned a, unsigned b) { return a < b; });
    for (unsigned key : work) check += std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
    check += std::partition(work.begin(), work.end(), [](unsigned key) { return key & 1; }) - work.begin();
  }
  std::printf("%lu\n", check);
}
