//! Each function's instructions against Callgrind's, and on AArch64 against QEMU's single steps.

use std::collections::HashMap;

use super::oracle::{CALLGRIND, DISASSEMBLE, by_function, callgrind_counts, compare};
use crate::aarch64::QEMU;
use crate::generated::generate;
use crate::sandbox::{Sandbox, check_all};

fn compiler_for(name: &str) -> (&'static str, &'static str) {
    if name.ends_with(".c") { ("clang", "cc") } else { ("clang++", "c++") }
}

fn against_callgrind(name: &str, source: &str, version: u32, flags: &str) -> Result<(), String> {
    let (sandbox, (plain, counting)) = (Sandbox::new(&[(name, source)]), compiler_for(name));
    let counted = sandbox.try_run(&format!(
        "{plain}-{version} -w {flags} {name} -o plain; {CALLGRIND} ./plain > expected; {DISASSEMBLE} plain > plain.s
         LLHEAT_COUNT=machine llheat {counting} --clang clang-{version} -w {flags} {name}; ./a.out > output; cmp output expected
         llheat functions --format json"
    ));
    let place = format!("{name}, clang-{version} {flags}");
    if counted.status != 0 || counted.stderr.contains("llheat: warning") {
        return Err(format!("{place}: {}", counted.stderr));
    }
    let truth = by_function(
        &sandbox.read("plain.s"),
        &callgrind_counts(&sandbox.read("callgrind.out"), "plain"),
    );
    compare(&counted.rows(), &truth).map(drop).map_err(|fault| format!("{place}: {fault}"))
}

/// `LLHEAT_TEST_SEEDS` asks for more programs.
#[test]
fn random_programs_agree_with_callgrind() {
    let seeds: usize =
        std::env::var("LLHEAT_TEST_SEEDS").map_or(24, |seeds| seeds.parse().unwrap());
    check_all((0..seeds).collect(), |seed| {
        let (version, level, is_cxx) =
            ([14, 19, 22][seed % 3], ["-O0", "-O1", "-O2", "-O3"][seed % 4], seed / 12 % 2 == 1);
        let name = format!("seed{seed}.{}", if is_cxx { "cpp" } else { "c" });
        against_callgrind(&name, &generate(seed as u64, is_cxx), version, level)
    });
}

/// Jump tables, computed and assembly `goto`s, tail calls, live flags, the red zone, exceptions and recursion.
const HAZARDS: &str = r#"#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#define KEEP __attribute__((noinline))
static unsigned seed = 1;
static unsigned roll(unsigned sides) { return ((seed = seed * 1664525 + 1013904223) >> 8) % sides; }
KEEP long interpret(const unsigned char *code, long value) {
  static void *const handlers[] = {&&add, &&shift, &&flip, &&stop};
  goto *handlers[*code++];
add: value += 3; goto *handlers[*code++];
shift: for (int i = roll(4); i > 0; i--) value = value * 2 + roll(2); goto *handlers[*code++];
flip: value ^= 77; goto *handlers[*code++];
stop: return value;
}
KEEP int twice(int x) { return 2 * x + roll(3); }
KEEP int choose(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    switch (roll(9)) { case 0: sum += 2; case 1: sum *= 3; break; case 2: continue; case 3: sum -= twice(i); break; case 5: if (i > 20) return sum; case 6: sum ^= i; }
    switch (sum & 7) { case 0: sum += i; break; case 1: sum = twice(sum); break; case 2: sum >>= 1; break; case 4: sum--; break; case 6: return twice(sum); }
  }
  return sum;
}
KEEP int order(const int *a, const int *b, int n) {
  volatile int in_red_zone[8] = {n};
  for (int i = 0; i < n; i++) { if (a[i] < b[i]) return -in_red_zone[0]; if (a[i] > b[i]) return in_red_zone[0]; }
  return 0;
}
KEEP int maybe(int x, int (*next)(int)) { return x & 1 ? twice(x) : x & 2 ? next(x) : 5; }
KEEP long tree(int depth) { long sum = 1; for (int i = roll(4); i > 0 && depth > 0; i--) { if (roll(150) == 0) throw std::range_error("deep"); sum += tree(depth - 1); } return sum; }
KEEP int jumps(int x) {
#ifdef __x86_64__
  for (int i = 0; i < 9; i++) __asm__ goto("cmpl %0, %1; je %l2" :: "r"(i), "r"(x) : "cc" : found);
  return 0;
found:
#endif
  return x;
}
int main() {
  std::map<std::string, long> results;
  for (int round = 0; round < 150; round++) {
    unsigned char code[20] = {};
    int a[4], b[4];
    for (int i = 0; i < 19; i++) code[i] = roll(3), a[i % 4] = roll(2), b[i % 4] = roll(2);
    code[19] = 3;
    long &result = results[std::to_string(round % 7)];
    try { result += interpret(code, round) % 99 + choose(roll(40)) % 99 + order(a, b, 4) + maybe(roll(8), twice) + jumps(roll(12)) + tree(5); }
    catch (const std::exception &) { result++; }
  }
  for (const auto &result : results) std::printf("%ld\n", result.second);
}
"#;

#[test]
fn hazards_agree_with_callgrind() {
    let configurations = vec![
        (13, "-O2"),
        (14, "-Os -fno-pic -no-pie"),
        (19, "-O2 -fPIC -fno-plt -fcf-protection=full"),
        (22, "-O0"),
        (22, "-O2 -gdwarf-4 -fno-omit-frame-pointer -fstack-protector-all -masm=att"),
        (22, "-Oz -ffunction-sections -Wl,--gc-sections"),
        (22, "-O3 -flto -fuse-ld=lld"),
        (22, "-O2 -flto=thin -fuse-ld=lld"),
    ];
    check_all(configurations, |(version, flags)| {
        against_callgrind("hazards.cpp", HAZARDS, version, flags)
    });
}

#[test]
fn cold_sections_agree_with_callgrind() {
    let sandbox = Sandbox::new(&[("a.c", &generate(1, false))]);
    sandbox.run("clang-22 -w -O2 -fprofile-generate a.c; LLVM_PROFILE_FILE=raw ./a.out; llvm-profdata-22 merge raw -o counts");
    let flags = format!(
        "-O2 -fprofile-use={} -fsplit-machine-functions -mllvm -mfs-psi-cutoff=800000",
        sandbox.path("counts").display()
    );
    assert!(sandbox.run(&format!("clang-22 -w {flags} -S a.c -o -")).stdout.contains(".cold:"));
    against_callgrind("a.c", &generate(1, false), 22, &flags).unwrap();
}

#[test]
fn aarch64_agrees_with_single_steps() {
    let runs = vec![
        ("hazards.cpp", HAZARDS.replace("round < 150", "round < 25"), 22, "-O2"),
        (
            "hazards.cpp",
            HAZARDS.replace("round < 150", "round < 25"),
            19,
            "-Oz -mbranch-protection=standard",
        ),
        ("random.c", generate(2, false).replace("== 200", "== 12"), 22, "-O0"),
        ("random.c", generate(3, false).replace("== 200", "== 12"), 14, "-O3"),
    ];
    check_all(runs, |(name, source, version, level)| {
        let (sandbox, (plain, counting)) = (Sandbox::new(&[(name, &source)]), compiler_for(name));
        let flags = format!(
            "-w {level} --target=aarch64-linux-gnu --ld-path=$(command -v ld.lld-22) -fno-pic -no-pie -Wl,--no-relax {name}"
        );
        // Each line of the log has the address of one step, as the second field in brackets.
        let counted = sandbox.run(&format!(
            "{plain}-{version} {flags} -o plain; {DISASSEMBLE} plain > plain.s
             step=$(qemu-aarch64 -h | grep -o -m1 -e -one-insn-per-tb -e -singlestep)
             {QEMU} $step -d nochain,exec -dfilter 0+0x1000000 -D steps ./plain > expected
             LLHEAT_COUNT=machine llheat {counting} --clang clang-{version} {flags}; {QEMU} ./a.out > output; cmp output expected
             llheat functions --format json"
        ));
        let mut counts = HashMap::new();
        for address in sandbox.read("steps").lines().filter_map(|line| line.split('/').nth(1)) {
            *counts.entry(u64::from_str_radix(address, 16).unwrap()).or_default() += 1;
        }
        let truth = by_function(&sandbox.read("plain.s"), &counts);
        compare(&counted.rows(), &truth)
            .map(drop)
            .map_err(|fault| format!("{name}, clang-{version} {level}: {fault} {}", counted.stderr))
    });
}
