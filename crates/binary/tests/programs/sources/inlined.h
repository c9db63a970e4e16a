#define INLINE inline __attribute__((always_inline))

extern volatile int sink;

template <class T> INLINE T smaller(T one, T other) {
  sink = sink + 1;
  return one < other ? one : other;
}

template <class T> INLINE T clamp(T value, T low, T high) {
  return smaller(value < low ? low : value, high);
}

template <class T, class F> INLINE void each(const T *items, int size, F visit) {
  for (int i = 0; i < size; i++)
    visit(items[i]);
}

// Both units define it, and the linker keeps one copy.
inline __attribute__((noinline)) int twice(int value) { return clamp(value, 1, sink) * 2; }

namespace shapes {
struct Grid {
  const int *cells;
  int size;
  INLINE int at(int index) const { return cells[clamp(index, 0, size - 1)]; }
  int count(int limit) const;
};
} // namespace shapes
