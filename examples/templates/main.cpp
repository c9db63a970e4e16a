#include <cstdio>

#include "simulate.h"

int main() {
  std::printf("radius %.3f\n", orbit_radius(1000));
  std::printf("loudest %.1f\n", loudest_band(std::vector<double>(64, 0.5)));
  for (const std::string &record : describe_records()) std::puts(record.c_str());
}
