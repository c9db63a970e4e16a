#include <algorithm>
#include <utility>

#include "simulate.h"

// A Walsh-Hadamard transform, unrolled into straight-line code that keeps the vectoriser busy.
template <int N> struct Transform {
  template <int... At> static void butterflies(double *x, std::integer_sequence<int, At...>) {
    ((x[At] += x[At + N / 2], x[At + N / 2] = x[At] - 2 * x[At + N / 2]), ...);
  }
  [[gnu::always_inline]] static void apply(double *x) {
    if constexpr (N > 1) {
      butterflies(x, std::make_integer_sequence<int, N / 2>{});
      Transform<N / 2>::apply(x);
      Transform<N / 2>::apply(x + N / 2);
    }
  }
};

double loudest_band(const std::vector<double> &signal) {
  double bands[64] = {};
  std::copy_n(signal.begin(), std::min<std::size_t>(signal.size(), 64), bands);
  Transform<64>::apply(bands);
  return *std::max_element(bands, bands + 64);
}
