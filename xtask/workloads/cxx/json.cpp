// Writes and parses documents with nlohmann's JSON library, which throws at a bad one. An argument shortens the run.
#include <cstdio>
#include <nlohmann/json.hpp>

int main(int argc, char **) {
  nlohmann::json rows = nlohmann::json::array();
  for (int i = 0; i < 4000; i++)
    rows.push_back({{"id", i}, {"name", "row " + std::to_string(i * 7919)}, {"weight", i / 7.0}, {"tags", {1, 2, i}}});
  unsigned long check = 0;
  for (int round = 0; round < (argc > 1 ? 2 : 60); round++) {
    rows = nlohmann::json::parse(rows.dump(round % 3));
    try {
      check += nlohmann::json::parse("[1, 2, {\"cut\": ").size();
    } catch (const nlohmann::json::parse_error &error) {
      check += error.byte;
    }
    for (const auto &row : rows) check += row["id"].get<unsigned>() + row["tags"].size();
  }
  std::printf("%lu\n", check);
}
