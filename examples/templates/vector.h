// Expression templates: each formula is a type of its own, and is computed in one loop.
#pragma once
#include <array>
#include <functional>

template <class Op, class Left, class Right> struct Formula {
  Left left;
  Right right;
  double operator[](int at) const { return Op{}(left[at], right[at]); }
};

template <class Inner> struct Term {
  Inner inner;
  double operator[](int at) const { return inner[at]; }
};

struct Scalar {
  double value;
  double operator[](int) const { return value; }
};

template <int N> using Vector = Term<std::array<double, N>>;

template <class Op, class Left, class Right> auto combine(Left left, Right right) {
  return Term<Formula<Op, Left, Right>>{{left, right}};
}

template <class A, class B> auto operator+(Term<A> a, Term<B> b) { return combine<std::plus<>>(a, b); }
template <class A, class B> auto operator-(Term<A> a, Term<B> b) { return combine<std::minus<>>(a, b); }
template <class A> auto operator*(Term<A> a, double by) { return combine<std::multiplies<>>(a, Scalar{by}); }

template <int N, class A> Vector<N> evaluate(Term<A> formula) {
  Vector<N> result{};
  for (int at = 0; at < N; at++) result.inner[at] = formula[at];
  return result;
}
