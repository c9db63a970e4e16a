//! Reads compile_commands.json.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Files, joined};
use crate::Error;

/// How one source file is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub directory: PathBuf,
    pub source: PathBuf,
    pub output: Option<PathBuf>,
    /// As the command names it, without any launcher.
    pub compiler: String,
    pub arguments: Vec<String>,
}

#[derive(Deserialize)]
struct Stored {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

pub(super) fn parse(file: &Path, text: &[u8], files: &mut Files) -> Result<Vec<Entry>, Error> {
    let refuse = |what: String| Error::Database { path: file.into(), what };
    if text.trim_ascii().is_empty() {
        return Err(refuse("it is empty".into()));
    }
    let stored: Vec<Stored> =
        serde_json::from_slice(text).map_err(|error| refuse(error.to_string()))?;
    let mut entries: Vec<Entry> = Vec::with_capacity(stored.len());
    for Stored { directory, file: source, command, arguments } in stored {
        let directory = joined(file.parent().unwrap_or(file), directory);
        let words = arguments.or_else(|| shlex::split(command.as_ref()?)).unwrap_or_default();
        let mut words = files.expanded(words, &directory)?.into_iter();
        let launchers = words.as_slice().iter().position(|word| is_compiler(word)).unwrap_or(0);
        let compiler = words.nth(launchers).ok_or_else(|| {
            refuse(format!("the entry for {} has no command that can be read", source.display()))
        })?;
        let mut arguments: Vec<String> = words.collect();
        // Some tools leave the source to the entry's `file`.
        let name = source.file_name().unwrap_or_default();
        if !arguments.iter().any(|word| Path::new(word).file_name() == Some(name)) {
            arguments.push(joined(&directory, &source).to_string_lossy().into());
        }
        let output = arguments.windows(2).rfind(|pair| pair[0] == "-o");
        let output = output.map(|pair| joined(&directory, &pair[1]));
        let source = joined(&directory, source);
        entries.push(Entry { source, output, compiler, arguments, directory });
    }
    // Bear also lists the job that the driver starts.
    entries.retain(|entry| entry.arguments.first().is_none_or(|first| first != "-cc1"));
    if entries.is_empty() {
        return Err(refuse("it lists no compilation".into()));
    }
    Ok(entries)
}

/// As opposed to ccache, or the timer that LLVM's test suite puts in front, and their arguments.
fn is_compiler(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let is_name = |part| {
        matches!(part, "clang" | "clang++" | "cc" | "c++" | "gcc" | "g++" | "flang" | "gfortran")
    };
    !word.starts_with('-') && name.split('-').any(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_forms_past_any_launcher() {
        let text = br#"[
          {"directory": "/b/x", "file": "../a b.c",
           "command": "/t/timeit --summary a.cc.time /bin/clang-19 '-DN=\"x y\"' -o o/../a.o -c '../a b.c'"},
          {"directory": "y", "file": "/c.cc", "arguments": ["ccache", "c++", "-c", "/c.cc"]}]"#;
        let files = &mut Files::new(&<[u8]>::to_vec);
        let entries = parse(Path::new("/b/compile_commands.json"), text, files).unwrap();
        assert_eq!(
            (&*entries[0].compiler, &*entries[0].arguments[0]),
            ("/bin/clang-19", "-DN=\"x y\"")
        );
        assert_eq!(entries[0].source, Path::new("/b/a b.c"));
        assert_eq!(entries[0].output.as_deref(), Some(Path::new("/b/x/a.o")));
        assert_eq!((&*entries[1].compiler, &*entries[1].directory), ("c++", Path::new("/b/y")));
    }
}
