// A few seconds of work in the standard library's templates.
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
  std::mt19937 random(1);
  const std::regex setting("([a-z]+)([0-9]*)=(\\d+)");
  size_t sum = 0;
  for (int round = 0; round < 30; round++) {
    std::map<std::string, std::vector<int>> values;
    std::unordered_map<int, std::string> names;
    for (int i = 0; i < 40000; i++) {
      std::string line = "key" + std::to_string(random() % 5000) + "=" + std::to_string(i);
      std::smatch parts;
      if (std::regex_match(line, parts, setting))
        values[parts.str(1) + parts.str(2)].push_back(std::stoi(parts.str(3)));
      names[random() % 9000] = line;
    }
    std::vector<std::pair<std::string, int>> lines;
    for (auto &[number, name] : names) lines.emplace_back(name, number);
    std::stable_sort(lines.begin(), lines.end());
    sum += values.size() + lines.front().second;
  }
  std::printf("%zu\n", sum);
}
