// At -O1 and up, clang gives debug information to the functions that a file only declares.
#include <cstdlib>
#include <exception>

// This one is declared ahead of every definition.
int (*volatile pointer)() = std::rand;

int main() {
  // And this one names a type in quotes.
  for (int i = 0; i < 3; i++) // entries=1 iterations=3
    if (std::current_exception() || std::rand() < 0) return 1;
}
