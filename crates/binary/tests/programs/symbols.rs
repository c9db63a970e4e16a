//! Functions by address, and addresses by offset.

use std::fs;

use llheat_binary::FileOffset;

use crate::tools::{AARCH64, Build, LIBRARY, LLD, Listed, label};

fn is_padding(listed: &Listed) -> bool {
    listed.text.contains("nop") || listed.text == "int3"
}

#[test]
fn every_instruction_is_in_the_function_or_stub_that_objdump_says() {
    let protected = format!("{AARCH64} -mbranch-protection=standard -Wl,-z,pac-plt");
    for flags in ["", LLD, "-fcf-protection -Wl,-z,ibtplt", AARCH64, &protected] {
        let build = Build::new(&format!("clang-22 {flags} {LIBRARY}"));
        let (binary, listed) = (build.open("out"), build.listing("out"));
        for it in listed.iter().filter(|it| !is_padding(it) && !it.label.starts_with('.')) {
            let found = binary.function_at(it.address).map(|function| label(&function));
            assert_eq!(found.as_ref(), Some(&it.label), "{flags} {} {}", it.address, it.text);
        }
        let mut functions = listed.iter().filter_map(|it| binary.function_at(it.address));
        assert!(functions.any(|function| label(&function) == "imported@plt"), "{flags}");
    }
}

#[test]
fn stripped_code_has_bounds_and_no_borrowed_name() {
    for flags in ["", LLD, "-Wl,--no-eh-frame-hdr", AARCH64] {
        let build = Build::new(&format!("clang-22 {flags} {LIBRARY}; llvm-strip-22 out -o bare"));
        let (full, bare) = (build.open("out"), build.open("bare"));
        let mut nameless = 0;
        for it in build.listing("-j .text out").iter().filter(|it| !is_padding(it)) {
            let [full, bare] = [&full, &bare].map(|binary| binary.function_at(it.address).unwrap());
            let is_exported = !it.label.contains("total") && it.label != "other";
            assert_eq!(bare.addresses, full.addresses, "{flags} {}", it.label);
            assert_eq!(bare.symbol, full.symbol.filter(|_| is_exported), "{flags}");
            nameless += usize::from(!is_exported);
        }
        assert!(nameless > 0);
    }
}

#[test]
fn stripped_code_without_unwind_tables_is_in_no_function() {
    let flags = "-fno-asynchronous-unwind-tables -fno-unwind-tables";
    let build = Build::new(&format!("clang-22 {flags} {LIBRARY}; llvm-strip-22 out -o bare"));
    let hidden = build.listing("out").into_iter().find(|it| it.label == "other").unwrap();
    assert_eq!(build.open("bare").function_at(hidden.address), None);
}

#[test]
fn a_file_offset_leads_to_the_address_of_its_bytes() {
    for (flags, is_shifted) in [("", false), (LLD, true)] {
        let build = Build::new(&format!("clang-22 {flags} {LIBRARY}"));
        let (binary, bytes) = (build.open("out"), fs::read(build.path("out")).unwrap());
        let entry = build.listing("out").into_iter().find(|it| it.label == "entry").unwrap();
        let code = binary.code(binary.function_at(entry.address).unwrap().addresses).unwrap();
        let offset = bytes.windows(code.len()).position(|it| it == code).unwrap() as u64;
        assert_eq!(binary.link_address(FileOffset(offset)), Some(entry.address));
        assert_eq!(offset != entry.address.0, is_shifted);
    }
}

#[test]
fn of_several_names_the_one_that_people_write_is_taken() {
    let build = Build::new(
        r#"cat > aliases.c <<'END'
#define ALIAS(name, of, ...) int name(void) __attribute__((alias(#of), __VA_ARGS__));
int __libc_release(void) { return 1; }
ALIAS(crelease, __libc_release, used) ALIAS(release, __libc_release, used)
int __libc_take(void) { return 2; }
ALIAS(take64, __libc_take, weak) ALIAS(take, __libc_take, weak) static ALIAS(t, __libc_take, used)
END
clang-22 -O1 -fPIC -shared -nostdlib aliases.c -o out"#,
    );
    let (binary, listed) = (build.open("out"), build.listing("out"));
    let mut names: Vec<_> =
        listed.iter().filter_map(|it| binary.function_at(it.address)?.symbol).collect();
    names.dedup();
    assert_eq!(names, ["release", "take"]);
}
