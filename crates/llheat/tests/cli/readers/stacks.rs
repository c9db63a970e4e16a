//! Stacks from other CPUs, other flags of perf, and other tools.

use crate::sandbox::{Sandbox, field};

/// Each function with its own share and its total, in percent.
fn flat(text: &str, flags: &str) -> Vec<String> {
    let rows = Sandbox::new(&[("input", text)]).rows(&format!("llheat tree input --flat {flags}"));
    let percent = |share: &serde_json::Value| {
        share.as_f64().map_or("-".into(), |it| format!("{:.0}", it * 100.0))
    };
    let mut lines = Vec::from_iter(rows.iter().map(|row| {
        format!("{} {} {}", field(row, "function"), percent(&row["self"]), percent(&row["total"]))
    }));
    lines.sort();
    lines
}

#[test]
fn both_kinds_of_core_count() {
    let sample = |core, period, name| {
        format!(
            "app 300 [001] 70.000001: {period} cpu_{core}/cycles:Pu/: \n\t 401100 {name}+0x10 (/opt/app)\n\n"
        )
    };
    let text = sample("atom", 2, "startup") + &sample("core", 98, "work");
    assert_eq!(flat(&text, ""), ["startup 2 2", "work 98 98"]);
    assert_eq!(flat(&text, "--event cycles"), ["startup 2 2", "work 98 98"]);
    assert_eq!(flat(&text, "--event cpu_atom"), ["startup 100 100"]);
}

#[test]
fn each_event_of_a_group_has_its_column() {
    let text = "# Samples: 510  of events 'anon group { cpu-clock, page-faults }'
#         Overhead  Command  Shared Object  Symbol
    90.00%   1.00%  two      two            [.] spin
    10.00%  99.00%  two      two            [.] touch
";
    assert_eq!(flat(text, ""), ["spin 90 -", "touch 10 -"]);
    assert_eq!(flat(text, "--event page-faults"), ["spin 1 -", "touch 99 -"]);
}

#[test]
fn only_the_symbols_of_a_hierarchy_are_functions() {
    let text = "#       Overhead  Command / Shared Object / Symbol
   100.00%        app
       70.00%        app
           70.00%        [.] leaf
       30.00%        libc.so.6
           30.00%        [.] other
";
    assert_eq!(flat(text, ""), ["leaf 70 -", "other 30 -"]);
}

#[test]
fn frames_by_address_are_their_functions() {
    let text = "# Overhead  Command  Shared Object  Symbol
   100.00%  app      app            [.] leaf
            |
            |--60.00%--leaf a.c:5
            |          main a.c:11
            |
             --40.00%--leaf +17
                       main app[11c9]
";
    assert_eq!(flat(text, ""), ["leaf 100 100", "main 0 100"]);
}

#[test]
fn simpleperf_and_bpf_frames_are_read() {
    let text = "org.example\t4100/4100 [007] 9000.100000: 300 cpu-clock:\n\t 9c51fd34 leaf ([JIT app cache])\n
Render Thread\t4100/4107 [002] 9000.200000: 100 cpu-clock:\n\t ffffffffc0001000 bpf_prog_6dee_filter+0x1a (bpf_prog_6dee_filter)\n";
    assert_eq!(flat(text, "--pid 4100"), ["bpf_prog_6dee_filter 25 25", "leaf 75 75"]);
}

#[test]
fn bpftraces_stacks_lose_their_offsets() {
    let maps = "Attaching 1 probe...\n\n@[\n    hash+18\n    main+61\n]: 30\n@[\n    hash+25\n    main+61\n]: 30\n@[\n    operator+\n    main+0x7\n]: 40\n";
    let folded =
        "    main+61;    hash+18 30\n    main+61;    hash+25 30\n    main+61;    operator+ 40\n";
    for text in [maps, folded] {
        assert_eq!(flat(text, ""), ["hash 60 60", "main 0 100", "operator+ 40 40"]);
    }
}

#[test]
fn two_counts_are_two_events() {
    let text = "main;a 10 30\nmain;b 30 10\n";
    assert_eq!(flat(text, ""), ["a 25 25", "b 75 75", "main 0 100"]);
    assert_eq!(flat(text, "--event second"), ["a 75 75", "b 25 25", "main 0 100"]);
    Sandbox::new(&[("input", text)])
        .try_run("llheat tree input")
        .assert_says(0, "several events (first, second)");
}

#[test]
fn a_loop_through_a_hoisted_jump_table_is_marked() {
    let source = "__attribute__((noinline)) void f(char *o, const char *s, long n, unsigned k) {
  if (k > 4 || k == 0) return;
  for (long i = 1; i < n; i++) {
    char x = s[i];
    switch (k) { case 1: x -= o[i - 1]; break; case 2: x ^= o[i - 1]; break; case 3: x /= 3; break; case 4: x *= o[i - 1]; }
    o[i] = x; } }
char o[9000], s[9000];
int main(int c, char **v) { for (int r = 0; r < 4000; r++) f(o, s, 8999 + c, 1 + r % 4); }";
    let said = Sandbox::new(&[("p.c", source)]).run(
        "clang-22 -O2 -g p.c; llheat record -- ./a.out; llheat annotate perf.data f --format json",
    );
    assert!(
        said.rows().iter().any(|row| !row["loop"].is_null()) && !said.stderr.contains("not known"),
        "{said:#?}"
    );
}

#[test]
fn a_coroutines_samples_go_to_the_function_as_written() {
    let source = "#include <coroutine>
struct G { struct promise_type { unsigned long v; G get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
  std::suspend_always initial_suspend() { return {}; } std::suspend_always final_suspend() noexcept { return {}; }
  std::suspend_always yield_value(unsigned long x) { v = x; return {}; } void return_void() {} void unhandled_exception() {} };
  std::coroutine_handle<promise_type> h; };
__attribute__((noinline)) G gen(unsigned long n) {
  for (unsigned long t = 1;;) {
    for (unsigned long i = 0; i < n; i++)
      t = t * 31 + t % (i + 1);
    co_yield t; } }
int main(int c, char **) { G g = gen(10000 * c); for (int k = 0; k < 3000; k++) g.h.resume(); }";
    let database = r#"[{"directory": ".", "file": "p.cpp", "command": "clang++-22 -std=c++20 -O2 -g -c p.cpp"}]"#;
    let rows = Sandbox::new(&[("p.cpp", source), ("compile_commands.json", database)]).rows(
        "clang++-22 -std=c++20 -O2 -g p.cpp; llheat record -- ./a.out; llheat samples -o p.prof >&2
         llheat import . --profile p.prof >&2; llheat loops",
    );
    assert!(rows[0]["line"] == 8 && rows[0]["header_count"].as_u64() > Some(100), "{rows:?}");
}
