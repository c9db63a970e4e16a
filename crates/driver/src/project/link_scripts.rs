//! Reads the link.txt that CMake's Makefiles have for each target.

use std::fs;
use std::path::Path;

use super::{Steps, expanded, is_library, joined};

pub(super) fn read(folder: &Path, steps: &mut Steps) {
    let list = fs::read_to_string(folder.join("CMakeFiles/TargetDirectories.txt"));
    for target in list.unwrap_or_default().lines().map(Path::new) {
        let script = fs::read_to_string(target.join("link.txt")).unwrap_or_default();
        let Some(directory) = target.ancestors().nth(2) else { continue };
        // A long archive is made by several commands.
        for words in script.lines().filter_map(shlex::split) {
            let words = expanded(words, directory);
            let named = words.windows(2).find(|pair| pair[0] == "-o").map(|pair| &pair[1]);
            let Some(name) = named.or(words.iter().find(|it| is_library(Path::new(it)))) else {
                continue;
            };
            let inputs = words.iter().filter(|&word| word != name && !word.starts_with('-'));
            let output = joined(directory, name);
            steps
                .inputs
                .entry(output.clone())
                .or_default()
                .extend(inputs.map(|it| joined(directory, it)));
            steps.linked.insert(output);
        }
    }
}
