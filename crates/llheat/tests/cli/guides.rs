//! Runs the `console` blocks of the README and the guides, beside a copy of examples/.
//!
//! A command must print the lines that stand below it, in their order; `...` stands for any others.
//! In a block after `<!-- varies -->`, which holds times, it must print the words of its first line.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, check_all};

fn check(root: &Path, page: &Path) -> Result<(), String> {
    let (text, sandbox) = (fs::read_to_string(page).unwrap(), Sandbox::new(&[]));
    sandbox.run(&format!("cp -r '{}' .", root.join("examples").display()));
    let parts = Vec::from_iter(text.split("```console\n"));
    assert!(parts.len() > 1, "{} has no commands", page.display());
    for pair in parts.windows(2) {
        let block = format!("\n{}", pair[1].split_once("```").unwrap().0);
        for step in block.split("\n$ ").skip(1).filter(|step| !step.starts_with("cargo install")) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let said =
                sandbox.try_run(&format!("PATH=$PATH:$(llvm-config-22 --bindir); {command}"));
            let words = |line: &str| line.replace(|it: char| !it.is_ascii_alphabetic(), "");
            let mut printed = said.stdout.lines().map(str::trim_end);
            let mut wanted = shown.lines().filter(|&line| line != "...");
            let missing = match pair[0].ends_with("<!-- varies -->\n") {
                true => {
                    wanted.next().filter(|&first| !printed.any(|line| words(line) == words(first)))
                }
                false => wanted.find(|&line| !printed.any(|it| it == line)),
            };
            if said.status != 0 || missing.is_some() {
                return Err(format!(
                    "{}: {command}\nlacks {missing:?}\n{}{}",
                    page.display(),
                    said.stdout,
                    said.stderr
                ));
            }
        }
    }
    Ok(())
}

#[test]
fn the_commands_print_what_the_guides_show() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let guides = fs::read_dir(root.join("docs/guides")).unwrap().map(|entry| entry.unwrap().path());
    check_all(guides.chain([root.join("README.md")]).collect(), |page| check(&root, &page));
}
