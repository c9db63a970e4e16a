//! Reads the link.txt that CMake's Makefiles have for each target.

use std::path::Path;

use super::steps::is_library;
use super::{Files, Steps, joined};
use crate::Error;

pub(super) fn read(folder: &Path, files: &mut Files, steps: &mut Steps) -> Result<(), Error> {
    let list = files.text_once(&folder.join("CMakeFiles/TargetDirectories.txt"));
    for target in list.lines().map(|line| Path::new(line.trim_end())) {
        let Some(directory) = target.ancestors().nth(2) else { continue };
        // A long archive is made by several commands.
        for words in files.text_once(&target.join("link.txt")).lines().filter_map(shlex::split) {
            add(directory, &files.expanded(words, directory)?, steps);
        }
    }
    Ok(())
}

fn add(directory: &Path, words: &[String], steps: &mut Steps) {
    let named = words.windows(2).find(|pair| pair[0] == "-o").map(|pair| &pair[1]);
    let Some(output) = named.or(words.iter().find(|it| is_library(Path::new(it)))) else { return };
    let inputs = words.iter().filter(|&word| word != output && !word.starts_with('-'));
    steps.add(joined(directory, output), inputs.map(|it| joined(directory, it)), true);
}
