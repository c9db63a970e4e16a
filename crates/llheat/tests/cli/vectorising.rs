//! A loop that is vectorised plain must be so with counters too.

use crate::sandbox::{Sandbox, check_all};

const KERNELS: [&str; 7] = [
    "for (size_t i = 0; i < a.size(); i++) b[i] += a[i] * n;",
    "for (int x : a) n += x ^ 5;",
    "std::transform(a.begin(), a.end(), b.begin(), [=](int x) { return x * n; });",
    "n = std::accumulate(a.begin(), a.end(), 0, [](int sum, int x) { return sum + (x & 7); });",
    "for (size_t i = 0; i < a.size(); i++) if (a[i] > 3) n += a[i];",
    "for (size_t i = 0; i < a.size(); i++) b[i] = std::min(int(a[i]), int(n)) + 1;",
    "for (size_t i = 0; i < a.size() - 3; i++) { int sum = 0; for (int k = 0; k < 3; k++) sum += a[i + k]; b[i] = sum; }",
];

#[test]
fn counters_keep_loops_vectorised() {
    let runs = KERNELS.into_iter().flat_map(|kernel| [(kernel, 19), (kernel, 22)]);
    check_all(runs.collect(), |(kernel, version)| {
        let source = format!(
            "#include <algorithm>\n#include <numeric>\n#include <vector>\nint f(const std::vector<int> &a, std::vector<int> &b, int n) {{ {kernel} return n; }}"
        );
        let sandbox = Sandbox::new(&[("a.cpp", &source)]);
        for compiler in
            [format!("clang++-{version}"), format!("llheat c++ --clang clang-{version}")]
        {
            let ir = sandbox.run(&format!("{compiler} -O2 -mavx2 -S -emit-llvm a.cpp -o -")).stdout;
            if !ir.contains("llvm.loop.isvectorized") || !ir.contains(" x i32>") {
                return Err(format!("{compiler} does not vectorise {kernel}"));
            }
        }
        Ok(())
    });
}
