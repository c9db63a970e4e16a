//! Reads the steps of a build.ninja, as CMake and Meson write it.

use std::path::Path;

use super::{Files, Steps, joined};

pub(super) fn read(folder: &Path, files: &mut Files, steps: &mut Steps) {
    let mut work = vec![String::from("build.ninja")];
    while let Some(name) = work.pop() {
        for line in files.text_once(&folder.join(name)).replace("$\n", " ").lines() {
            match line.split_once(' ') {
                Some(("build", rest)) => add(folder, &words(rest), steps),
                Some(("include" | "subninja", rest)) => work.extend(words(rest)),
                _ => {}
            }
        }
    }
}

/// `outputs | more: rule inputs | more || only those to wait for`.
fn add(folder: &Path, words: &[String], steps: &mut Steps) {
    let Some(colon) = words.iter().position(|word| word == ":") else { return };
    let ([output, ..], [_, rule, inputs @ ..]) = words.split_at(colon) else { return };
    let is_link = rule.contains("LINKER");
    // A shared library is reached through its list of symbols, or a link with a shorter name.
    if !is_link && rule != "SHSYM" && !rule.contains("SYMLINK") {
        return;
    }
    let inputs = inputs.iter().take_while(|&word| word != "||").filter(|&word| word != "|");
    steps.add(joined(folder, output), inputs.map(|it| joined(folder, it)), is_link);
}

fn words(line: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        let last = words.len() - 1;
        match letter {
            '$' => words[last].extend(letters.next()),
            ' ' | '\t' => words.push(String::new()),
            ':' => words.extend([":".into(), String::new()]),
            _ => words[last].push(letter),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
