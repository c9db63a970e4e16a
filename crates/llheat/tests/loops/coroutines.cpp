// flags: -std=c++20
// from: 14
#include <coroutine>
#include <sys/resource.h>
#include <thread>

struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct Return {
    std::coroutine_handle<> next;
    bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(Handle) noexcept { return next; }
    void await_resume() noexcept {}
  };
  struct promise_type {
    std::coroutine_handle<> waiting = std::noop_coroutine();
    Task get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Return final_suspend() noexcept { return {waiting}; }
    std::suspend_always yield_value(int) { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle handle;
  bool await_ready() { return false; }
  Handle await_suspend(Handle from) { return handle.promise().waiting = from, handle; }
  void await_resume() { handle.destroy(); }
};

static void spin() {
  for (volatile int i = 0; i < 100000; i = i + 1) {} // entries=27 iterations=2700000
}

static Task numbers(int count) {
  for (int i = 0; i < count; i++) { // entries=4 iterations=17 min=2 max=10 unfinished=1
    spin();
    co_yield i;
  }
}

static Task nothing() { co_return; }

// Without symmetric transfer this would overflow the stack.
static Task chain() {
  for (int i = 0; i < 500000; i++) // entries=1 iterations=500000 min=500000
    co_await nothing();
}

int main() {
  Task moving = numbers(10), other = numbers(4), destroyed = numbers(9), forgotten = numbers(9);
  for (int i = 0; i < 10; i++) { // entries=1 iterations=10
    std::thread thread([&] { moving.handle.resume(); });
    spin();
    thread.join();
  }
  moving.handle.resume();
  while (!other.handle.done()) other.handle.resume(); // entries=1 iterations=5
  destroyed.handle.resume(), destroyed.handle.resume(), destroyed.handle.destroy();
  forgotten.handle.resume();
#if __clang_major__ < 15 && defined(__OPTIMIZE__)
  // This clang loses the symmetric transfer even without counters.
  rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = 100 << 20;
  setrlimit(RLIMIT_STACK, &stack);
#endif
  chain().handle.resume();
}
