// Building, splitting, searching and sorting strings.
#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

static std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t end; (end = text.find(' ')) != text.npos; text.remove_prefix(end + 1))
    words.emplace_back(text.substr(0, end));
  return words;
}

int main() {
  unsigned seed = 1;
  auto next = [&](unsigned range) { return ((seed = seed * 1664525 + 1013904223) >> 8) % range; };
  unsigned long check = 0;
  for (int round = 0; round < 100; round++) {
    std::string text;
    for (int word = 0; word < 20000; word++) {
      for (unsigned length = 2 + next(18); length > 0; length--) text += char('a' + next(26));
      text += std::to_string(next(1000)) + ' ';
    }
    std::vector<std::string> words = split(text);
    for (std::string &word : words)
      for (char &letter : word) letter = letter >= 'a' ? letter - 32 : letter;
    std::sort(words.begin(), words.end());
    for (const std::string &word : words) check += word.size() + (word.find("AB") != word.npos);
  }
  std::printf("%lu\n", check);
}
