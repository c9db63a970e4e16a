//! Hand-written text: what is kept of it, and how its faults are reported.

use llheat_ir::*;

const SAMPLE: &str = r#"; ModuleID = 'a'
source_filename = "d\C3\A9mo.c"
%pair = type { i32,
               i32 }
$"in line" = comdat any
@text = constant [4 x i8] c"};{\0A"

declare void @stop(i32) #0

define linkonce_odr { i32, i32 } @"in line"(i32, %pair %p, ptr %1) noinline !dbg !2 !prof !7 {
  %3 = alloca i32
  call void @llvm.lifetime.start.p0(ptr %3), !dbg !4
    #dbg_value(i32 %0, !9, !DIExpression(), !4)
  %null = icmp eq ptr %1, null, !dbg !3
  br i1 %null, label %"odd name", label %4, !prof !6

4:
  %5 = invoke %pair (i32, ...) %1(i32 1) #0
          to label %pick unwind label %pad, !dbg !4
pick: switch i32 %0, label %4 [ i32 1, label %pad
    i32 2, label %4
  ], !llvm.loop !5
pad:
  %6 = landingpad { ptr, i32 }
          cleanup
  call void bitcast (void (i32)* @stop to void ()*)()
  call void asm "jmp }", ""()
  unreachable
"odd name":
  ret { i32, i32 } { i32 1, i32 2 }
}

define internal void @short() { ret void }

attributes #0 = { noreturn "cold"="no" }
!1 = !DIFile(filename: "a.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 3, flags: A | B)
!3 = !DILocation(line: 4, column: 7, scope: !2)
!4 = !DILocation(line: 5, column: 1, scope: !2)
!5 = distinct !{!5, !4, !3}
!6 = !{!"branch_weights", i32 -1, i32 2}
!7 = !{!"function_entry_count", i64 5000000000}
"#;

fn at(line: u32, column: u32) -> Option<Position> {
    Some(Position { file: FileId(0), line, column })
}

fn read(text: &str) -> Result<Module, text::Error> {
    text::read(text.as_bytes(), Detail::Full)
}

#[test]
fn keeps_the_skeleton() {
    let module = read(SAMPLE).unwrap();
    assert_eq!(module.source_name.as_deref(), Some("démo.c"));
    assert_eq!(
        module.files,
        [SourceFile { directory: "/src".into(), name: "a.c".into(), checksum: None }]
    );
    assert_eq!(module.declarations[0].attributes, Attributes::NO_RETURN);
    let [function, short] = &module.functions[..] else { panic!("{module:?}") };
    assert_eq!((short.linkage, short.blocks[0].name.as_str()), (Linkage::Local, "0"));
    assert_eq!((function.symbol.as_str(), function.linkage), ("in line", Linkage::Inline));
    assert_eq!((function.position, function.entry_count), (at(3, 0), Some(5_000_000_000)));
    assert_eq!(function.attributes, Attributes::NO_INLINE);

    let blocks = &function.blocks;
    let shape: Vec<_> = blocks
        .iter()
        .map(|block| (block.name.as_str(), block.instructions, &block.terminator.successors[..]))
        .collect();
    let expected: [(&str, u32, &[u32]); 5] = [
        ("2", 3, &[4, 1]),
        ("4", 1, &[2, 3]),
        ("pick", 1, &[1, 3, 1]),
        ("pad", 4, &[]),
        ("odd name", 1, &[]),
    ];
    assert_eq!(shape, expected);
    assert_eq!(blocks[0].position, at(4, 7));
    assert_eq!(blocks[0].terminator.test, Test::Compare(Predicate::Equal, Against::Pointer));
    assert_eq!(blocks[0].terminator.weights.as_ref().unwrap().values[..], [4_294_967_295, 2]);
    assert_eq!(blocks[2].terminator.loop_start, at(5, 1));
    let invoke = Call {
        callee: Callee::Indirect,
        attributes: Attributes::NO_RETURN,
        position: at(5, 1),
        ..Call::default()
    };
    assert_eq!(blocks[1].calls, [invoke]);
    let callees: Vec<_> = blocks[3].calls.iter().map(|call| call.callee.clone()).collect();
    assert_eq!(callees, [Callee::Direct("stop".into()), Callee::Assembly]);
}

#[test]
fn line_ends_change_nothing() {
    let saved = SAMPLE.replace('\n', " \r\n");
    assert_eq!(read(&saved), read(SAMPLE));
}

#[test]
fn a_node_may_have_several_lines_or_a_comment() {
    let wrapped = SAMPLE
        .replace("i32 -1, i32 2}", "i32 -1,\n  i32 2} ; hot")
        .replace(", line: 3", ",\n line: 3");
    assert_eq!(read(&wrapped).unwrap(), read(SAMPLE).unwrap());
}

#[test]
fn a_terminator_from_a_later_llvm_keeps_its_edges() {
    let module = read("define void @f() {\n  leap label %b\nb:\n  ret void\n}").unwrap();
    let entry = &module.functions[0].blocks[0];
    assert_eq!((entry.instructions, &entry.terminator.successors[..]), (1, &[1][..]));
}

#[test]
fn errors_have_a_line_and_a_column() {
    let cases = [
        ("int main() {}", "1:1: this is not LLVM IR"),
        ("define void @f() {\n  br label %gone\n}", "2:12: @f has no block %gone"),
        ("define void @f() {\na:\n  %x = add i8 1, 1\nb:\n", "4:1: block %a ends without"),
        ("define void @f() {\n  ret void, !dbg !9\n}", "2:18: !9 is never defined"),
        ("define void @f() {\n  ret void\n", "3:1: @f never ends"),
        ("!0 = !DIFile(filename: \"a", "1:5: a bracket is never closed"),
    ];
    for (text, expected) in cases {
        let message = read(text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut refused = 0;
    for seed in 0..20_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => bytes[at] = *random.choice(b"\n\"{}()[]!%@:,=0 \xff").unwrap(),
                1 => drop(bytes.drain(at + 1..(at + random.usize(1..30)).min(bytes.len()))),
                _ => bytes.truncate(at + 1),
            }
        }
        refused += usize::from(text::read_with_layout(&bytes).is_err());
    }
    assert!(refused > 5000);
}
