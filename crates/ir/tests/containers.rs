//! Finds bitcode in each kind of file that holds it.

mod tools;

use llheat_ir::Detail;
use llheat_ir::bitcode::{self, ErrorKind};
use llheat_ir::container::{self, Content, Kind};
use tools::Folder;

const CLANG: &str = "clang-22 --target=x86_64-linux-gnu -c";

fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["a", "b"] {
        folder.write(&format!("{name}.c"), format!("int {name}(void) {{ return 1; }}"));
    }
    folder
}

/// Each part as its member's name and its first function.
#[track_caller]
fn check(bytes: &[u8], kind: Kind, expected: &[&str]) {
    assert_eq!(container::sniff(&bytes[..bytes.len().min(1024)]), Some(kind));
    let describe = |part: container::Part| {
        let content = match part.content {
            Ok(Content::Module(module)) => {
                module.functions.first().map_or("empty".into(), |f| f.symbol.to_string())
            }
            Ok(other) => format!("{other:?}"),
            Err(error) => format!("{:?}", error.kind),
        };
        part.member.map_or(content.clone(), |member| format!("{member}: {content}"))
    };
    let found: Vec<_> = container::read(bytes, Detail::Full).into_iter().map(describe).collect();
    assert_eq!(found, expected);
}

#[test]
fn bitcode_files() {
    let folder = folder();
    for flags in ["-emit-llvm", "-flto=full", "-flto=thin"] {
        folder.agree(22, &format!("{CLANG} -O1 -g {flags} control.c"));
        check(&folder.make("a.o", &format!("{CLANG} {flags} a.c")), Kind::Bitcode, &["a"]);
    }
    let wrapped = folder.make("b.o", &format!("{CLANG} --target=arm64-apple-macos -flto b.c"));
    assert!(wrapped.starts_with(b"\xDE\xC0\x17\x0B"));
    check(&wrapped, Kind::Bitcode, &["b"]);
    check(&[&wrapped[..], &folder.read("a.o"), &wrapped].concat(), Kind::Bitcode, &["b", "a", "b"]);

    let joined = folder.make("joined", "llvm-cat-22 -b a.o b.o");
    check(&joined, Kind::Bitcode, &["a", "b"]);
    assert_eq!(bitcode::read(&joined, Detail::Full).unwrap_err().kind, ErrorKind::Unsupported);
    check(&joined[..joined.len() - 200], Kind::Bitcode, &["a", "CutShort"]);

    let split = format!("{CLANG} -flto=thin -fsplit-lto-unit -fwhole-program-vtables unwind.cpp");
    check(&folder.make("split.o", &split), Kind::Bitcode, &["_ZNK5Shape4areaEv", "empty"]);
}

#[test]
fn native_files() {
    let folder = folder();
    let object = |name, flags: &str| folder.make(name, &format!("{CLANG} {flags}"));
    for target in ["i686-linux-gnu", "s390x-linux-gnu", "arm64-apple-macos", "x86_64-windows-msvc"]
    {
        let embedded = object("a.o", &format!("--target={target} -fembed-bitcode a.c"));
        check(&embedded, Kind::Native, &["a"]);
        check(&object("a.o", &format!("--target={target} a.c")), Kind::Native, &["NoBitcode"]);
    }
    check(&object("a.o", "-fembed-bitcode=marker a.c"), Kind::Native, &["NoBitcode"]);
    check(&object("a.o", "-flto -ffat-lto-objects a.c"), Kind::Native, &["a"]);

    let embedded = object("a.o", "-fembed-bitcode a.c");
    check(&embedded[..embedded.len() - 9], Kind::Native, &["Damaged"]);
    object("b.o", "-fembed-bitcode b.c");
    folder.run("llvm-objcopy-22 --set-section-alignment .llvmbc=4096 b.o");
    check(&folder.make("program", "ld.lld-22 -e a a.o b.o"), Kind::Native, &["a", "b"]);

    object("a.o", "--target=arm64-apple-macos -fembed-bitcode a.c");
    object("b.o", "--target=x86_64-apple-macos -flto b.c");
    folder.run("llvm-ar-22 rc --format=darwin b.a b.o");
    folder.run("llvm-lipo-22 -create a.o b.a -output both");
    check(&folder.read("both"), Kind::Universal, &["x86_64/b.o: b", "arm64: a"]);
}

#[test]
fn archives_keep_their_good_members() {
    let folder = folder();
    let sound = folder.make("a-name-too-long-for-a-header.o", &format!("{CLANG} -flto a.c"));
    folder.write("cut.o", &sound[..200]);
    folder.write("notes", "odd");
    folder.make("native.o", &format!("{CLANG} a.c"));
    folder.make("b.o", &format!("{CLANG} -fembed-bitcode b.c"));
    let members = "a-name-too-long-for-a-header.o cut.o notes native.o b.o";
    let mut expected = [
        "a-name-too-long-for-a-header.o: a",
        "cut.o: CutShort",
        "notes: NoBitcode",
        "native.o: NoBitcode",
        "b.o: b",
    ];
    for format in ["gnu", "bsd", "darwin"] {
        folder.run(&format!("llvm-ar-22 rcS --format={format} {format}.a {members}"));
        check(&folder.read(&format!("{format}.a")), Kind::Archive, &expected);
    }

    let archive = folder.read("gnu.a");
    let error = container::read(&archive, Detail::Full).remove(1).content.unwrap_err();
    let start = memchr::memmem::find(&archive, b"cut.o/").unwrap() + 60;
    let alone = bitcode::read(&sound[..200], Detail::Full).unwrap_err();
    assert_eq!(error.offset, start + alone.offset);
    let mut bad_header = archive.clone();
    bad_header[start - 12] = b'x';
    let salvaged = expected.map(|part| if part.starts_with("cut.o") { "Damaged" } else { part });
    check(&bad_header, Kind::Archive, &salvaged);
    expected[4] = "b.o: CutShort";
    check(&archive[..archive.len() - 9], Kind::Archive, &expected);

    folder.run("llvm-ar-22 rc indexed.a b.o");
    let indexed = folder.read("indexed.a");
    check(&indexed[..indexed.len() - 9], Kind::Archive, &["b.o: CutShort"]);

    folder.run("llvm-ar-22 rc --thin thin.a b.o native.o");
    check(&folder.read("thin.a"), Kind::ThinArchive, &["b.o: Elsewhere", "native.o: Elsewhere"]);
}

#[test]
fn rust_libraries() {
    let folder = Folder::new();
    folder.write("one.rs", "#[no_mangle] pub fn one() {}");
    for flags in ["-Cembed-bitcode=yes", "-Clinker-plugin-lto"] {
        let library =
            folder.make("libone.rlib", &format!("rustc --crate-type=rlib {flags} one.rs"));
        let parts = container::read(&library, Detail::Blocks).into_iter();
        let modules = parts.filter_map(|part| match part.content.unwrap() {
            Content::Module(module) => Some(module.functions[0].symbol.clone()),
            _ => None,
        });
        assert_eq!(modules.collect::<Vec<_>>(), ["one"]);
    }
}

#[test]
fn other_files_are_not_bitcode() {
    for bytes in [&b""[..], b"BC", b"define void @f() { ret void }", b"\xCA\xFE\xBA\xBE\0\0\0\x41"]
    {
        assert_eq!(container::sniff(bytes), None);
        let [part] = &container::read(bytes, Detail::Full)[..] else { panic!() };
        assert_eq!(part.content.as_ref().unwrap_err().kind, ErrorKind::NotBitcode);
    }
}
