//! Annotations of recordings that are written here, sample by sample.

use std::fs;

use crate::sandbox::{Sandbox, brief, field};

const X86: &str = r#"
.file 1 "sum.c"
.globl sum; .type sum, @function
sum:
.loc 1 1
  xor %eax, %eax
1:
.loc 1 2
  test $1, %dil
  je 2f
  call helper
2:
.loc 1 3
  dec %edi
  jne 1b
.fill 30, 1, 0xf8
.loc 1 4
  not %eax
.fill 30, 1, 0xf8
  ret
.size sum, . - sum
.type helper, @function
helper: ret
.size helper, 1
# A unit that has only its line table and its addresses.
.section .debug_abbrev; .byte 1, 0x11, 0, 0x10, 0x17, 0x11, 1, 0x12, 1, 0, 0, 0
.section .debug_info; .long 28; .short 4; .long 0; .byte 8, 1; .long 0; .quad sum, helper
"#;

const AARCH64: &str = "
.globl sum; .type sum, %function
sum:
  mov x1, #0
1:
  ldr x2, [x0], #8
  tbz x2, #0, 2f
  bl imported
2:
  subs x3, x3, #1
  b.ne 1b
  ret
.size sum, . - sum
";

/// Builds a library whose code is at 0x1000, and a recording with samples at `(address, period)`.
pub fn construct(source: &str, target: &str, samples: &[(u64, u64)]) -> Sandbox {
    const BASE: u64 = 0x7000_0000;
    let lines = "int total = 0;\ndo { if (n & 1) helper();\n} while (--n);\nreturn ~total;\n";
    let sandbox = Sandbox::new(&[("sum.s", source), ("sum.c", lines)]);
    sandbox.run(&format!(
        "clang-22 --target={target}-linux-gnu -shared -nostdlib -fuse-ld=lld sum.s -o lib.so \
         -Wl,-z,max-page-size=4096,-z,separate-code"
    ));
    let mut data = [*b"PERFILE2", 16u64.to_le_bytes()].concat();
    let mut record = |kind: u64, words: &[u64], text: &[u8]| {
        let size = 8 + 8 * words.len() + text.len().next_multiple_of(8);
        let (end, in_user_code) = (data.len() + size, 2 << 32);
        let header = kind | in_user_code | (size as u64) << 48;
        data.extend([header].iter().chain(words).flat_map(|word| word.to_le_bytes()));
        data.extend(text);
        data.resize(end, 0);
    };
    // cpu-clock, with the address, the thread and the period in each sample.
    record(64, &[1 | 64 << 32, 0, 1, 0x103, 0, 0, 0, 0], b"");
    let path = format!("{}\0", sandbox.path("lib.so").display());
    record(1, &[7 | 7 << 32, BASE, 0x2000, 0], path.as_bytes());
    for &(address, period) in samples {
        record(9, &[BASE + address, 7 | 7 << 32, period], b"");
    }
    fs::write(sandbox.path("perf.data"), data).unwrap();
    sandbox
}

fn x86() -> Sandbox {
    let samples = [(0x1002, 10), (0x1002, 10), (0x100f, 10), (0x102f, 50), (0x1050, 20)];
    construct(X86, "x86_64", &samples)
}

#[test]
fn hot_regions_come_first_with_arrows_loops_and_lines() {
    let expected = "\
sum in lib.so: 80.0% of cpu-clock, 4 samples. Shares are of this function. A sample tends to land just after the slow instruction.

62.5% from 0x102b to 0x1032
               ; sum.c:3  } while (--n);
        102b   clc
        102c   clc
        102d   clc
        102e   clc
               ; sum.c:4  return ~total;
 62.5%  102f   not    %eax
        1031   clc
        1032   clc

37.5% from 0x1000 to 0x1012
                    ; sum.c:1  int total = 0;
        1000        xor    %eax,%eax
                    loop L1: 37.5%, 5 instructions, head at 0x1002
                    ; sum.c:2  do { if (n & 1) helper();
 25.0%  1002 L1 ┌─> test   $1,%dil
        1006 L1 │┌─ je     0x100d
        1008 L1 ││  call   0x1050  <helper>
                ││  ; sum.c:3  } while (--n);
        100d L1 │└> dec    %edi
 12.5%  100f L1 └── jne    0x1002
        1011        clc
        1012        clc

and 53 more instructions, with 0% (--all shows all)
";
    assert_eq!(x86().run("llheat annotate").stdout, expected);
}

#[test]
fn each_view_and_format() {
    let sandbox = x86();
    let by_line = sandbox.brief("llheat annotate --by line", "line samples share profile_share");
    assert_eq!(by_line, ["2 2 0.25 0.2", "3 1 0.125 0.1", "4 1 0.625 0.5"]);
    let hottest = sandbox.rows("llheat annotate --sort share --top 2 --intel");
    assert_eq!(brief(&hottest[..1], "instruction"), ["not    eax"]);
    assert_eq!((hottest.len(), sandbox.rows("llheat annotate").len()), (2, 68));
    let csv = sandbox.run("llheat annotate --format csv").stdout;
    assert!(csv.contains("\n0x100f,jne    0x1002,1,0.125,0.1,,0x1002,1,sum,"), "{csv}");
    assert!(
        sandbox.run("llheat annotate --format markdown").stdout.contains("```text\n62.5% from")
    );
    assert_eq!(sandbox.run("llheat annotate --all").stdout.matches("clc").count(), 60);
    let none = sandbox.run("llheat annotate --by line --where 'share>1'");
    assert!(!none.stdout.contains("more line"), "{none:#?}");
    sandbox.try_run("llheat annotate --at call-site").assert_says(2, "--by line");
}

#[test]
fn the_function_is_found_by_name_part_pattern_or_address() {
    let sandbox = x86();
    for words in ["perf.data helper", "helper", "elp", "'h*r'", "0x1050", "--function helper"] {
        let title = sandbox.run(&format!("llheat annotate {words}")).stdout;
        assert!(title.starts_with("helper in lib.so: 20.0%"), "{words}: {title}");
    }
    sandbox.run("llheat annotate '*'").assert_says(0, "the others are helper (20.0%, 0x1050)");
    sandbox.try_run("llheat annotate absent").assert_says(1, "the hottest are sum (80.0%");
}

#[test]
fn aarch64() {
    let sandbox = construct(AARCH64, "aarch64", &[(0x1008, 3), (0x1018, 1)]);
    let annotation = sandbox.run("llheat annotate --format json").json();
    let rows = annotation["rows"].as_array().unwrap().iter();
    let rows = rows.map(|row| {
        ["instruction", "share", "loop", "jump", "target"].map(|it| field(row, it)).join("|")
    });
    let expected = [
        "mov    x1, #0x0|0.0|null|null|null",
        "ldr    x2, [x0], #0x8|0.0|1|null|null",
        "tbz    w2, #0x0, 0x1010|0.75|1|0x1010|null",
        "bl     0x1040|0.0|1|null|imported@plt",
        "subs   x3, x3, #0x1|0.0|1|null|null",
        "b.ne   0x1004|0.0|1|0x1004|null",
        "ret|0.25|null|null|null",
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    assert_eq!(annotation["loops"][0]["share"], 0.75);
}

#[test]
fn a_method_of_a_rust_trait_goes_by_its_type() {
    let symbol = "_ZN29_$LT$m..A$u20$as$u20$m..T$GT$3run17h0123456789abcdefE";
    let source = X86.replace("helper", &format!("\"{symbol}\""));
    let sandbox = construct(&source, "x86_64", &[(0x1002, 3), (0x1050, 1)]);
    let title = sandbox.run("llheat annotate A::run").stdout;
    assert!(title.starts_with("<m::A as m::T>::run in lib.so: 25.0%"), "{title}");
    assert_eq!(sandbox.brief("llheat tree --focus A::run", "function"), ["<m::A as m::T>::run"]);
}

#[test]
fn a_binary_with_counters_is_named() {
    let source = format!("{X86}.section llheat_modules, \"aw\"; .quad 0\n");
    let sandbox = construct(&source, "x86_64", &[(0x1002, 1)]);
    for command in ["tree", "annotate"] {
        sandbox
            .run(&format!("llheat {command}"))
            .assert_says(0, "lib.so was built with llheat's counters");
    }
    assert!(!x86().run("llheat tree").stderr.contains("counters"));
}

#[test]
fn a_source_file_that_was_edited_is_left_out() {
    let sandbox = x86();
    let lines =
        |change: &str| sandbox.brief(&format!("{change}; llheat annotate --by line"), "source");
    let plain = lines("true");
    assert_eq!(plain[1], "return ~total;");
    assert_eq!(lines("echo 'int more;' >> sum.c"), ["null"; 3]);
}
