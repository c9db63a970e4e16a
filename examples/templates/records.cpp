#include <map>
#include <sstream>
#include <tuple>
#include <variant>

#include "simulate.h"

template <int N> struct Field {
  int value = N;
};

template <class... Fields> static std::string describe(const std::tuple<Fields...> &record) {
  std::map<int, std::variant<Fields...>> sorted;
  std::apply([&](auto... fields) { (sorted.emplace(-fields.value, fields), ...); }, record);
  std::ostringstream text;
  for (auto &entry : sorted) std::visit([&](auto field) { text << field.value << ' '; }, entry.second);
  return text.str();
}

template <int... N> static std::string record_of(std::integer_sequence<int, N...>) {
  return describe(std::tuple<Field<N>...>{});
}

std::vector<std::string> describe_records() {
  return {record_of(std::make_integer_sequence<int, 3>{}), record_of(std::make_integer_sequence<int, 12>{})};
}
