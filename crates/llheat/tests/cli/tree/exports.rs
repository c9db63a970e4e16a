//! Flame graphs, folded stacks and pprof.

use super::*;

#[test]
fn folded_stacks_come_back_as_they_went_in() {
    let sandbox = Sandbox::new(&[("p", SLP)]);
    assert_eq!(sandbox.run("llheat tree p --raw --format folded").stdout, SLP);
    sandbox.try_run("llheat tree p --flat -o p.svg").assert_says(2, "--flat");
}

#[test]
fn a_flame_graph_has_boxes_as_wide_as_their_shares() {
    let sandbox = Sandbox::new(&[("p", "main;b<script>& 3\nmain;a 1\n")]);
    let svg = sandbox.run("llheat tree p --raw -o p.svg; cat p.svg").stdout;
    let has = |parts: [&str; 3]| svg.lines().any(|line| parts.iter().all(|it| line.contains(it)));
    assert!(has(["x=\"0.0000%\"", "width=\"25.0000%\"", "<title>a: 25.0%"]), "{svg}");
    assert!(has(["x=\"25.0000%\"", "width=\"75.0000%\"", "b&lt;script&gt;&amp;: 75.0%"]), "{svg}");
}

#[test]
fn a_flame_graph_with_narrow_boxes_is_well_formed_and_readable() {
    let sandbox = Sandbox::new(&[(
        "p",
        "llvm::wide 9797\nllvm::GVN::run 100\nllvm::X::narrow 100\ntiny 3\n",
    )]);
    let svg = sandbox.run("llheat tree p -o p.svg; cat p.svg").stdout;
    for part in ["<title>tiny: &lt;0.1%<", ">llvm::wide</text>", ">narrow</text>", ">GVN::run<"] {
        assert!(svg.contains(part), "no {part} in {svg}");
    }
    let opens_a_tag = |rest: &str| rest.starts_with(|it: char| it.is_alphabetic() || it == '/');
    assert!(svg.split('<').skip(1).all(opens_a_tag), "{svg}");
}

#[test]
fn an_output_replaces_no_profile_and_belies_no_ending() {
    let sandbox = Sandbox::new(&[("p", SLP), ("perf.data", "PERFILE2")]);
    for command in ["tree p -o ./p", "tree p -o perf.data", "samples . -o perf.data"] {
        sandbox.try_run(&format!("llheat {command}")).assert_says(2, "would replace");
    }
    assert_eq!(sandbox.run("cat p perf.data").stdout, format!("{SLP}PERFILE2"));
    sandbox.try_run("llheat tree p -o p.png").assert_says(2, ".svg");
    sandbox.try_run("llheat tree p --symfs none").assert_says(2, "no folder");
}

#[test]
fn pprof_is_encoded_as_its_schema_says() {
    let sandbox = Sandbox::new(&[("p", "m;f 300\n")]);
    sandbox.run("llheat tree p --raw -o p.pb.gz; gzip -d p.pb.gz");
    let bytes = std::fs::read(sandbox.path("p.pb")).unwrap();
    let wanted: [&[u8]; 7] = [
        // The type of the values, by strings 1 and 2.
        &[0x0A, 4, 0x08, 1, 0x10, 2],
        // The sample: locations 2 and 1, and the value 300.
        &[0x12, 8, 0x0A, 2, 2, 1, 0x12, 2, 0xAC, 0x02],
        // Each location with its line, and then each function with its name.
        &[0x22, 6, 0x08, 1, 0x22, 2, 0x08, 1],
        &[0x22, 6, 0x08, 2, 0x22, 2, 0x08, 2],
        &[0x2A, 4, 0x08, 1, 0x10, 3],
        &[0x2A, 4, 0x08, 2, 0x10, 4],
        b"\x32\x00\x32\x07samples\x32\x05count\x32\x01m\x32\x01f",
    ];
    assert_eq!(bytes, wanted.concat());
}
