//! Fortran, through flang.

use crate::machine::oracle::{CALLGRIND, DISASSEMBLE, by_function, callgrind_counts, compare};
use crate::sandbox::Sandbox;

const MODULE: &str = "module work
contains
  subroutine axpy(a, x, y, n)
    real :: a, x(n), y(n)
    do i = 1, n
      y(i) = y(i) + a * x(i)
    end do
    x = x * 0.5 + y
  end subroutine
end module
";
const MAIN: &str = "program p
  use work
  real :: x(100) = 1, y(100) = 2
  k = 0
  do while (k < 7)
    call axpy(0.5, x, y, 100)
    k = k + 1
  end do
  do
    if (k > 10) exit
    k = k + 1
  end do
  print *, y(1), inner(k)
contains
  integer function inner(m)
    do j = m, 1, -1
      if (j == 3) exit
    end do
    inner = j
  end function
end program
";
const FIELDS: &str = "function line entries iterations";
const LOOPS: [&str; 5] =
    ["MAIN 10 1 5", "MAIN 5 1 7", "MAIN::inner 16 1 9", "work::axpy 5 7 700", "work::axpy 8 7 700"];

fn sandbox() -> Sandbox {
    Sandbox::new(&[
        ("work.f90", MODULE),
        ("main.f90", MAIN),
        ("Makefile", "app:\n\t$(FC) -O2 -c work.f90\n\t$(FC) -O2 main.f90 work.o -o app\n"),
    ])
}

#[test]
fn loops_count_as_their_author_would() {
    let sandbox = sandbox();
    for command in ["llheat run work.f90 main.f90", "llheat run --cflags -O0 work.f90 main.f90"] {
        assert_eq!(sandbox.brief(command, FIELDS), LOOPS, "{command}");
    }
    assert!(!sandbox.path("work.mod").exists());
    let rows = sandbox.rows("llheat run --format json --build make -- ./app #");
    assert_eq!(crate::sandbox::brief(&rows, FIELDS), LOOPS);
    assert!(rows.iter().all(|row| row["quality"] == "exact" && row["trips"]["max"].is_u64()));
    sandbox.try_run("LLHEAT_FLANG=none llheat fc -c work.f90").assert_says(1, "there is no flang");
    sandbox.try_run("echo 'x = (' > bad.f90; llheat fc -c bad.f90").assert_says(1, "bad.f90:1");
}

#[test]
fn a_profile_gives_the_same_loops() {
    let sandbox = sandbox();
    let entry = |name| {
        format!(
            r#"{{"directory": ".", "file": "{name}.f90", "command": "flang-22 -c {name}.f90"}}"#
        )
    };
    sandbox.write("compile_commands.json", &format!("[{}, {}]", entry("work"), entry("main")));
    sandbox.run("flang-22 -fprofile-generate work.f90 main.f90; LLVM_PROFILE_FILE=raw ./a.out; llheat merge raw -o profile");
    assert_eq!(sandbox.brief("llheat import . --profile raw >&2; llheat loops", FIELDS), LOOPS);
    let ir = "flang-22 -g -fprofile-use=profile -S -emit-llvm work.f90; llheat loops work.ll";
    assert_eq!(sandbox.brief(ir, FIELDS), LOOPS[3..]);
}

#[test]
fn machine_counts_are_those_of_the_plain_build() {
    let sandbox = sandbox();
    let rows = sandbox.rows(&format!(
        "flang-22 -O2 work.f90 main.f90 -o plain; {CALLGRIND} ./plain >&2; {DISASSEMBLE} plain > plain.s
         LLHEAT_COUNT=machine llheat fc -O2 work.f90 main.f90; ./a.out >&2; llheat functions"
    ));
    let truth = by_function(
        &sandbox.read("plain.s"),
        &callgrind_counts(&sandbox.read("callgrind.out"), "plain"),
    );
    assert_eq!(compare(&rows, &truth), Ok(3));
    let loops = sandbox.brief("llheat loops --function axpy", "line iterations vector_share");
    assert_eq!(loops, ["5 700 0.96", "8 700 0.96"]);
}

#[test]
fn a_mixed_build_has_the_times_of_both_compilers() {
    let sandbox = sandbox();
    sandbox.write("c.c", "int c;");
    let said = sandbox
        .run("llheat passes --by file --format json --build '$FC -O2 -c work.f90; $CC -c c.c'");
    assert_eq!(crate::sandbox::brief(&said.rows(), "name"), ["c.c", "work.f90"]);
    assert!(!said.stderr.contains("warning") && !said.stderr.contains("Wall Time"), "{said:#?}");
}
