//! Counting for AArch64, under QEMU.

use crate::sandbox::{Sandbox, check_all};

pub const QEMU: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

#[test]
fn source_counts_hold_under_threads_forks_and_exceptions() {
    let library = "volatile double sink;\nvoid work(int n, double step) { for (int i = 0; i < n; i++) { if (i == 50) throw i; sink = step; } }";
    let main = "#include <thread>\n#include <sys/wait.h>\n#include <unistd.h>\nextern volatile double sink; void work(int, double);
        int main() { std::thread(work, 20, 1.5).join(); if (sink != 1.5) return 1;
          if (!fork()) work(3, 0), _exit(0); wait(nullptr); try { work(99, 0); } catch (int) {} }";
    check_all(vec![(22, "-O0"), (22, "-O2"), (14, "-O2")], |(version, level)| {
        let compiler = format!(
            "llheat c++ --clang clang-{version} {level} --target=aarch64-linux-gnu --ld-path=$(command -v ld.lld-22)"
        );
        let script = format!(
            "{compiler} -fPIC -shared work.cpp -o libwork.so; {compiler} main.cpp ./libwork.so; {QEMU} ./a.out; llheat loops --function work"
        );
        let rows = Sandbox::new(&[("work.cpp", library), ("main.cpp", main)])
            .brief(&script, "entries iterations min quality");
        (rows == ["3 74 3 exact"]).then_some(()).ok_or(format!("clang-{version} {level}: {rows:?}"))
    });
}
