// Diffusion on a grid, written against accessors as numerical C++ is.
#include <cstdio>
#include <vector>

template <class T> class Grid {
  int width_, height_;
  std::vector<T> cells_;

public:
  Grid(int width, int height) : width_(width), height_(height), cells_(width * height) {}
  int width() const { return width_; }
  int height() const { return height_; }
  T &operator()(int x, int y) { return cells_[y * width() + x]; }
  const T &operator()(int x, int y) const { return cells_[y * width() + x]; }
};

static void diffuse(const Grid<float> &from, Grid<float> &to) {
  for (int y = 1; y < from.height() - 1; y++)
    for (int x = 1; x < from.width() - 1; x++)
      to(x, y) = 0.2f * (from(x, y) + from(x - 1, y) + from(x + 1, y) + from(x, y - 1) + from(x, y + 1));
}

static void blur(const Grid<float> &from, Grid<float> &to) {
  for (int y = 1; y < from.height() - 1; y++)
    for (int x = 1; x < from.width() - 1; x++) {
      float sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += from(x + dx, y + dy);
      to(x, y) = sum / 9;
    }
}

int main(int argc, char **) {
  Grid<float> a(255 + argc, 256), b(255 + argc, 256);
  for (int y = 0; y < a.height(); y++)
    for (int x = 0; x < a.width(); x++) a(x, y) = b(x, y) = 1 + (x * y) % 17;
  for (int step = 0; step < 8000; step++) diffuse(a, b), blur(b, a);
  std::printf("%.3f\n", a(100, 100));
}
