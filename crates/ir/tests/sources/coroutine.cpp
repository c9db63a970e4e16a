// A generator, with the little of <coroutine> that it needs.
namespace std {
#if __clang_major__ < 14
inline namespace experimental {
#endif
template <class Result> struct coroutine_traits_of { using promise_type = typename Result::promise_type; };
template <class Result, class...> struct coroutine_traits : coroutine_traits_of<Result> {};
template <class Promise = void> struct coroutine_handle {
  static coroutine_handle from_address(void *) noexcept;
};
#if __clang_major__ < 14
}
#endif
}

struct Pause {
  bool await_ready() noexcept;
  template <class Handle> void await_suspend(Handle) noexcept {}
  void await_resume() noexcept;
};

struct Generator {
  struct promise_type {
    Generator get_return_object();
    Pause initial_suspend();
    Pause final_suspend() noexcept;
    Pause yield_value(int);
    void return_void();
    void unhandled_exception();
  };
};

Generator count(int n) {
  for (int i = 0; i < n; i++) co_yield i;
}
