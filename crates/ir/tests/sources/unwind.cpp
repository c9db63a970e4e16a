// Exceptions, virtual calls and templates, without headers so that any target will do.
struct Guard { ~Guard(); };
struct Shape {
  virtual int area() const;
  virtual ~Shape() {}
};
int Shape::area() const { return 1; }
int risky(int);

template <class T> T twice(T x) { return risky(x) + risky(x); }

static int quiet(int x) noexcept { return risky(x); }

int catches(const Shape &shape, int n) {
  Guard outer;
  for (int i = 0; i < n; i++) {
    try {
      Guard inner;
      if (shape.area() > 0) [[unlikely]] throw i;
      n -= twice(i) + quiet(i);
    } catch (int code) {
      n = risky(code);
    } catch (...) {
      throw;
    }
  }
  static int once = [&] { return twice(long(n)); }();
  return once;
}
