#include <cmath>
#include <numeric>

#include "simulate.h"
#include "vector.h"

template <int N> static double length(const Vector<N> &v) {
  return std::sqrt(std::inner_product(v.inner.begin(), v.inner.end(), v.inner.begin(), 0.0));
}

// The same circular orbit in N dimensions, and in each lower number of them down to two.
template <int N> static double radii(int steps) {
  Vector<N> place{{1, 0}}, speed{{0, 1}};
  const double tick = 0.001;
  for (int step = 0; step < steps; step++) {
    auto pull = place * std::pow(length<N>(place), -3);
    place = evaluate<N>(place + speed * tick - pull * (tick * tick / 2));
    speed = evaluate<N>(speed - (pull + place * std::pow(length<N>(place), -3)) * (tick / 2));
  }
  if constexpr (N > 2) return length<N>(place) + radii<N - 1>(steps);
  else return length<N>(place);
}

double orbit_radius(int steps) { return radii<9>(steps) / 8; }
