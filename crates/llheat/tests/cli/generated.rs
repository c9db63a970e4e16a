//! Random C and C++ programs that count their own loops and calls. llheat must agree with them.

use std::fmt::Write;

use crate::sandbox::{Sandbox, check_all, field};

const FUNCTIONS: usize = 5;

/// `end` files a trip, and `report` prints each loop's line and counts.
const PRELUDE: &str = r#"#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static struct { unsigned long entries, iterations, ends, min, max; } loops[2000];
static unsigned long seed = 1, fuel;
static jmp_buf restart;
static unsigned roll(unsigned sides) { seed = seed * 6364136223846793005 + 1; return (seed >> 33) % sides; }
static int chance(unsigned percent) { return roll(100) < percent; }
static int go_on(unsigned percent) { return fuel && fuel-- && chance(percent); }
static void jump_sometimes(void) { if (chance(5)) longjmp(restart, 1); }
static void end(int line, unsigned long trip) {
  if (!loops[line].ends++ || trip < loops[line].min) loops[line].min = trip;
  if (trip > loops[line].max) loops[line].max = trip;
}
static void report(int line) {
  FILE *out = fopen("truth", "a");
  fprintf(out, "%d %lu %lu %lu ", line, loops[line].entries, loops[line].iterations, loops[line].entries - loops[line].ends);
  fprintf(out, loops[line].ends ? "%lu %lu exact\n" : "null null exact\n", loops[line].min, loops[line].max);
  fclose(out);
}
static void finish(void);
static int f0(void), f1(void), f2(void), f3(void), f4(void);
"#;

/// Exceptions take the place of `longjmp`. The small functions count their own entries.
const CXX_PRELUDE: &str = r#"#include <array>
#undef longjmp
#define longjmp(to, value) throw value
static unsigned long calls[3];
static unsigned sum;
static std::array<unsigned, 37> numbers;
inline unsigned low(unsigned x) { calls[0]++; return x & 7; }
template <unsigned N> unsigned pick(unsigned x) { calls[1]++; if (low(x) < N) return x + 1; return low(x >> 3); }
static void risky() { calls[2]++; if (roll(60) == 0) throw 2; }
struct Guard { ~Guard() { sum += low(sum); } };
"#;

struct Generator {
    is_cxx: bool,
    random: fastrand::Rng,
    text: String,
    /// The line of every loop so far.
    lines: Vec<usize>,
    /// The loops around the next statement: each one's line, and whether `break` works in it.
    open: Vec<(usize, bool)>,
}

impl Generator {
    fn line(&mut self, text: &str) {
        writeln!(self.text, "{text}").unwrap();
    }

    fn block(&mut self, depth: u32) {
        if self.random.bool() {
            // At -O1 and up, every jump out of its scope goes through a shared cleanup.
            self.line("volatile int local = 1;");
        }
        (0..self.random.u32(1..4)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        let ends = |open: &[(usize, bool)]| {
            open.iter().map(|(at, _)| format!("end({at}, trip{at}); ")).collect::<String>()
        };
        let can_break = self.open.last().is_some_and(|&(_, can)| can);
        let callee = self.random.usize(..FUNCTIONS);
        if self.is_cxx && self.random.u32(..3) == 0 {
            return self.cxx_statement(depth);
        }
        let simple = match self.random.u32(..if depth == 0 { 9 } else { 18 }) {
            0 if can_break => "if (chance(10)) break;".into(),
            1 if can_break => "if (chance(30)) continue;".into(),
            2 => format!("if (chance(4)) {{ {}return 1; }}", ends(&self.open)),
            3 if !self.open.is_empty() => {
                let outer = self.random.usize(..self.open.len());
                format!(
                    "if (chance(6)) {{ {}goto after{}; }}",
                    ends(&self.open[outer..]),
                    self.open[outer].0
                )
            }
            4 => format!("if (go_on(20)) f{callee}();"),
            5 => "if (chance(10)) jump_sometimes();".into(),
            6 => "if (roll(300) == 0) longjmp(restart, 1);".into(),
            7 if can_break => "if (chance(5)) { jump_sometimes(); break; }".into(),
            0..=8 => "if (roll(20000) == 0) finish();".into(),
            9 | 10 => return self.nest(depth, &["if (chance(60) || chance(10)) {", "} else {"]),
            11 => {
                // `break` would mean the switch.
                self.open.last_mut().into_iter().for_each(|top| top.1 = false);
                self.nest(
                    depth,
                    &["switch (roll(4)) case 0: case 1: {", "} switch (roll(3)) default: {"],
                );
                return self.open.last_mut().into_iter().for_each(|top| top.1 = can_break);
            }
            _ => return self.a_loop(depth),
        };
        self.line(&simple);
    }

    fn cxx_statement(&mut self, depth: u32) {
        match self.random.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => self
                .line("sum += low(sum); risky(); sum += pick<3>(sum); risky(); sum += low(sum);"),
            1 => self.tight_loops(
                &["for (unsigned &x : numbers)"],
                "x += low(x) > 3 ? pick<2>(x) : sum;",
            ),
            2 => self.tight_loops(
                &[
                    "for (unsigned x = 0, n = sum % 40; x < n; x++)",
                    "for (unsigned y = 0; y < 3; y++)",
                ],
                "numbers[x % 37] += pick<5>(x + y);",
            ),
            3 => self.nest(depth, &["try { Guard guard;", "} catch (int) {"]),
            _ => {
                // No jump can leave a lambda.
                let open = std::mem::take(&mut self.open);
                self.nest(depth, &["([&](auto) -> int { {"]);
                self.line("return 0; })(sum);");
                self.open = open;
            }
        }
    }

    /// These call nothing that may not return, so their counts wait in registers.
    fn tight_loops(&mut self, heads: &[&str], body: &str) {
        for head in heads {
            let at = self.text.lines().count() + 1;
            self.line(&format!("loops[{at}].entries++; {head} {{ loops[{at}].iterations++;"));
            self.lines.push(at);
        }
        self.line(&format!("{body}{}", "}".repeat(heads.len())));
    }

    fn nest(&mut self, depth: u32, heads: &[&str]) {
        for head in heads {
            self.line(head);
            self.block(depth - 1);
        }
        self.line("}");
    }

    fn a_loop(&mut self, depth: u32) {
        let at = self.text.lines().count() + 2;
        self.line(&format!("{{ unsigned long trip{at} = 0; loops[{at}].entries++;"));
        let odds = self.random.choice([30, 60, 80, 95]).unwrap();
        let (test, begin) =
            (format!("go_on({odds})"), format!("loops[{at}].iterations++, trip{at}++;"));
        let kind = self.random.u32(..7);
        let (head, tail) = match kind {
            0 => {
                (format!("for (int i = roll(25); i > 0 && go_on(99); i--) {{ {begin}"), "}".into())
            }
            1 => (format!("while ({test}) {{ {begin}"), "}".into()),
            2 => (
                format!("while (chance(50) ? {test} : go_on(50) || go_on(50)) {{ {begin}"),
                "}".into(),
            ),
            3 => (format!("do {{ {begin}"), format!("}} while ({test});")),
            4 => (format!("for (;;) {{ {begin} if (!{test}) break;"), "}".into()),
            5 => (format!("while (1) {{ {begin} if (!{test}) break;"), "}".into()),
            _ => (format!("top{at}: {{ {begin}"), format!("}} if ({test}) goto top{at};")),
        };
        self.line(&head);
        self.lines.push(at);
        self.open.push((at, kind != 6));
        self.block(depth - 1);
        self.open.pop();
        self.line(&format!("{tail} end({at}, trip{at}); }} after{at}:;"));
    }
}

pub fn generate(seed: u64, is_cxx: bool) -> String {
    let random = fastrand::Rng::with_seed(seed);
    let mut generator =
        Generator { is_cxx, random, text: PRELUDE.into(), lines: Vec::new(), open: Vec::new() };
    if is_cxx {
        generator.text = PRELUDE.replace("longjmp(restart, 1)", "throw 1") + CXX_PRELUDE;
    }
    for function in 0..FUNCTIONS {
        if is_cxx {
            generator.line(&format!("template <int> int t{function}() {{"));
            generator.a_loop(3);
            generator.line(&format!("return 0; }} static int f{function}() {{ return chance(50) ? t{function}<0>() : t{function}<1>(); }}"));
            continue;
        }
        generator.line(&format!("static int f{function}(void) {{"));
        generator.a_loop(4);
        generator.line("return 0; }");
    }
    let reports: String = generator.lines.iter().map(|line| format!("report({line}); ")).collect();
    if is_cxx {
        generator.line(&format!(
            r#"static void finish() {{ {reports}fprintf(fopen("calls", "w"), "%lu %lu %lu", calls[0], calls[1], calls[2]); exit(0); }}
               int main() {{ static int (*all[])() = {{f0, f1, f2, f3, f4}};
                 for (int call = 0; call < 200; call++) try {{ fuel = 400; all[call % 5](); }} catch (int) {{}} finish(); }}"#
        ));
        return generator.text;
    }
    generator.line(&format!("static void finish(void) {{ {reports}exit(0); }}"));
    generator.line(
        "int main(void) { static int calls, (*all[])(void) = {f0, f1, f2, f3, f4}; setjmp(restart);
           if (++calls == 200) finish(); fuel = 400; all[calls % 5](); longjmp(restart, 1); }",
    );
    generator.text
}

/// `LLHEAT_TEST_SEEDS` asks for more programs.
#[test]
fn programs_agree_with_llheat() {
    let seeds: u64 = std::env::var("LLHEAT_TEST_SEEDS").map_or(36, |seeds| seeds.parse().unwrap());
    check_all((0..seeds).collect(), |seed| {
        let (version, level) = ([14, 19, 22][seed as usize % 3], ["-O0", "-O2"][seed as usize % 2]);
        let sandbox = Sandbox::new(&[("random.c", &generate(seed, false))]);
        let rows = sandbox.rows(&format!(
            "llheat run --clang clang-{version} --cflags '{level} -w' random.c --sort source"
        ));
        let fields = ["line", "entries", "iterations", "unfinished", "min", "max", "quality"];
        let ours: Vec<_> =
            rows.iter().map(|row| fields.map(|name| field(row, name)).join(" ")).collect();
        let truth = sandbox.read("truth");
        match truth.lines().zip(&ours).find(|(truth, ours)| truth != ours) {
            None if truth.lines().count() == ours.len() && ours.len() >= FUNCTIONS => Ok(()),
            difference => Err(format!("seed {seed}: {difference:?}, in {} rows", ours.len())),
        }
    });
}

/// Whether an exception's trip is recorded depends on the level, so only the sums are compared.
#[test]
fn cxx_programs_agree_with_llheat() {
    let seeds: u64 = std::env::var("LLHEAT_TEST_SEEDS").map_or(18, |seeds| seeds.parse().unwrap());
    check_all((0..seeds).collect(), |seed| {
        let (version, level) =
            ([14, 19, 22][seed as usize % 3], ["-O2", "-O0", "-O3", "-O1"][seed as usize % 4]);
        let sandbox = Sandbox::new(&[("random.cpp", &generate(seed, true))]);
        let ours = sandbox.brief(
            &format!("llheat run --clang clang-{version} --cflags '{level} -w' random.cpp --group-templates --file random.cpp"),
            "line entries iterations quality",
        );
        for truth in sandbox.read("truth").lines() {
            let expected = truth.split(' ').take(3).collect::<Vec<_>>().join(" ") + " exact";
            if !ours.contains(&expected) {
                return Err(format!("seed {seed}: {expected} is not in {ours:?}"));
            }
        }
        let functions = sandbox.rows("llheat functions --file random.cpp");
        let entries = ["low(", "pick<", "risky("].map(|name| {
            let rows = functions
                .iter()
                .filter(|row| field(row, "function").contains(name) && row["quality"] == "exact");
            rows.map(|row| row["entries"].as_u64().unwrap()).sum::<u64>().to_string()
        });
        let truth = sandbox.read("calls");
        (entries.join(" ") == truth)
            .then_some(())
            .ok_or(format!("seed {seed}: {entries:?} entries, not {truth}"))
    });
}
