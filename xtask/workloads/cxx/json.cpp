// Writes and parses documents with nlohmann's JSON library.
#include <cstdio>
#include <nlohmann/json.hpp>

int main() {
  nlohmann::json rows = nlohmann::json::array();
  for (int i = 0; i < 4000; i++)
    rows.push_back({{"id", i}, {"name", "row " + std::to_string(i * 7919)}, {"weight", i / 7.0}, {"tags", {1, 2, i}}});
  unsigned long check = 0;
  for (int round = 0; round < 60; round++) {
    rows = nlohmann::json::parse(rows.dump(round % 3));
    for (const auto &row : rows) check += row["id"].get<unsigned>() + row["tags"].size();
  }
  std::printf("%lu\n", check);
}
