// Hash maps and ordered maps: inserting, finding and erasing.
#include <cstdio>
#include <map>
#include <unordered_map>
#include <unordered_set>

int main() {
  unsigned seed = 1;
  auto next = [&](unsigned range) { return ((seed = seed * 1664525 + 1013904223) >> 8) % range; };
  unsigned long check = 0;
  for (int round = 0; round < 60; round++) {
    std::unordered_map<unsigned, unsigned> counts;
    std::unordered_set<unsigned> live;
    std::map<unsigned, unsigned> ordered;
    for (int i = 0; i < 200000; i++) counts[next(20000)]++;
    for (int i = 0; i < 100000; i++) {
      unsigned key = next(5000);
      if (!live.insert(key).second) live.erase(key);
      auto found = counts.find(next(40000));
      if (found != counts.end()) check += found->second;
    }
    for (const auto &entry : counts) ordered[entry.first % 3000] += entry.second;
    check += live.size() + ordered.begin()->second;
  }
  std::printf("%lu\n", check);
}
