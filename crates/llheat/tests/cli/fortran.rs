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
    ["MAIN 5 1 7", "MAIN 9 1 5", "MAIN::inner 16 1 9", "work::axpy 5 7 700", "work::axpy 8 7 700"];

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
    // Without the source, a bare `do` stands at its first code.
    let imported = [&["MAIN 10 1 5", LOOPS[0]], &LOOPS[2..]].concat();
    assert_eq!(sandbox.brief("llheat import . --profile raw >&2; llheat loops", FIELDS), imported);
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
fn a_machine_loop_that_still_begins_with_its_test_has_no_iterations() {
    let source = "real :: a(200)
a = [(i + command_argument_count(), i = 1, 200)]
i = 1
do while (a(i) < 50)
  i = i + 1
end do
if (i /= 50) error stop
end";
    let rows = Sandbox::new(&[("w.f90", source)]).rows("llheat run --machine w.f90 --where line=4");
    assert!(rows[0]["iterations"].is_null() && rows[0]["header_count"] == 50, "{rows:?}");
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

/// Each loop has its entries and iterations in a comment, from the outermost in.
const NESTS: &str = "subroutine nests(m, c, n, k)
  real :: m(n, 5), c(n, 5, 6)
  m = m + 1                         ! 1 5, 5 200
  c = c + 1                         ! 1 6, 6 30, 30 1200
  do j = 1, 5                       ! 1 5
    do i = 1, n                     ! 5 200
      m(i, j) = m(i, j) * 2
    end do
  end do
  do i = 1, n                       ! 1 20
    if (m(i, 1) > k) exit
    m(i, 2) = sqrt(m(i, 2))
  end do
end
subroutine whiles(k)
  volatile i, j
  i = 0; j = 0
  do while (i < k)                  ! 1 3
    do while (j < 4)                ! 3 12
      j = j + 1
    end do
    i = i + 1; j = 0
  end do
  if (k > 1) j = 1
  do while (i < 9)                  ! 1 6
    i = i + 1
  end do
  do                                ! 1 2
    i = i + 1
    if (i == 11) exit
  end do
end
";
const NESTS_MAIN: &str = "real :: m(40, 5) = 0, c(40, 5, 6) = 0
m(20, 1) = 99
call nests(m, c, 40, 50)
call whiles(3)
end";

#[test]
fn nests_count_alike_as_written_in_a_profile_and_in_machine_code() {
    let sandbox = Sandbox::new(&[("n.f90", NESTS), ("main.f90", NESTS_MAIN)]);
    let answers = (1..).zip(NESTS.lines()).filter_map(|(line, text)| {
        Some(text.split_once("! ")?.1.split(", ").map(move |counts| format!("{line} {counts}")))
    });
    let mut answers = Vec::from_iter(answers.flatten());
    answers.sort();
    let loops = |command: &str| sandbox.brief(command, "line entries iterations");
    assert_eq!(loops("llheat run n.f90 main.f90"), answers);
    assert_eq!(sandbox.brief("llheat loops --where line=18", "min max"), ["3 3"]);
    let profiled = loops(
        "flang-22 -fprofile-generate n.f90 main.f90; LLVM_PROFILE_FILE=raw ./a.out; llheat merge raw -o profile
         flang-22 -g -fprofile-use=profile -S -emit-llvm n.f90; llheat loops n.ll --where 'line<28'",
    );
    assert_eq!(
        profiled,
        Vec::from_iter(answers.iter().filter(|it| !it.starts_with("28 ")).cloned())
    );
    // Full unrolling would take the short loops away, and rotation peels a `do while`.
    let machine =
        loops("llheat run --machine --cflags -fno-unroll-loops n.f90 main.f90 --where 'line<15'");
    assert_eq!(
        machine,
        Vec::from_iter(
            answers
                .iter()
                .filter(|it| it.split(' ').next().unwrap().parse::<u32>().unwrap() < 15)
                .cloned()
        )
    );
}

#[test]
fn shared_headers_are_said_and_openmp_loops_are_exact() {
    let bare = "i = 0; j = 0\ndo\n  do\n    j = j + 1\n    if (mod(j, 4) == 0) exit\n  end do\n  i = i + 1\n  if (i == 3) exit\nend do\nend";
    let simd = "integer a(100)\n!$omp simd\ndo i = 1, 100\n  a(i) = i\nend do\ndo i = 1, 7\n  a(i) = 0\nend do\nend";
    let sandbox = Sandbox::new(&[("bare.f90", bare), ("simd.f90", simd)]);
    assert_eq!(sandbox.brief("llheat run bare.f90", "line header_count merged"), ["2 12 true"]);
    let counted = "llheat fc -fopenmp-simd simd.f90; LLHEAT_OUT=simd ./a.out; llheat loops simd";
    assert_eq!(sandbox.brief(counted, "entries iterations"), ["1 100", "1 7"]);
}
