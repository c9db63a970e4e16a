//! Reads the IR in one file: text, bitcode, or whatever holds bitcode.

use std::io;
use std::path::Path;

use llheat_ir::bitcode::ErrorKind;
use llheat_ir::container::{self, Content, Kind};
use llheat_ir::{Detail, Module};

use super::{STDIN, head, kinds, text, unreadable, whole};
use crate::failure::Failure;

/// Enough for the comments that hand-written IR opens with.
const HEAD_BYTES: u64 = 16 << 10;

/// How a file was come by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// The user named it, so it is an error if it is not IR.
    Named,
    /// Other kinds of file are passed over.
    Folder,
    /// So is IR without a profile, which is most likely what the recording was made from.
    BesideRecording,
}

pub fn read(path: &Path, search: Search, detail: Detail) -> Vec<Result<Module, Failure>> {
    let mut modules = match load(path, search) {
        Ok(Some(bytes)) => parse(path, &bytes, search, detail),
        Ok(None) => Vec::new(),
        Err(error) => vec![Err(unreadable(path, &error))],
    };
    if search == Search::Named
        && modules.iter().all(Result::is_err)
        && let Some(kind) = kinds::Kind::of_file(path)
        && let Some(help) = kind.other_use()
    {
        return vec![Err(Failure::new(format!("{} is {}", path.display(), kind.name()), help))];
    }
    if search == Search::BesideRecording {
        let has_profile =
            |module: &Module| module.functions.iter().any(|it| it.entry_count.is_some());
        modules.retain(|module| module.as_ref().map_or(true, has_profile));
    }
    modules
}

/// `None` if its start shows that it is of no use.
fn load(path: &Path, search: Search) -> io::Result<Option<Vec<u8>>> {
    if search != Search::Named {
        let bytes = head(path, HEAD_BYTES)?;
        // A file of such a name that is not IR is damaged, and must not go missing in silence.
        let is_named_as_ir = path.extension().is_some_and(|it| it == "ll" || it == "bc");
        let is_wanted = match container::sniff(&bytes) {
            Some(Kind::Native) => search == Search::Folder,
            Some(_) => true,
            None => is_named_as_ir || llheat_ir::text::sniff(&text::decode_ir(&bytes)),
        };
        if !is_wanted {
            return Ok(None);
        }
    }
    whole(path).map(Some)
}

fn parse(
    path: &Path,
    bytes: &[u8],
    search: Search,
    detail: Detail,
) -> Vec<Result<Module, Failure>> {
    let name = if path == Path::new(STDIN) { Path::new("standard input") } else { path }.display();
    let Some(kind) = container::sniff(bytes) else {
        let help = "give the whole of a .ll or .bc file from LLVM 13 or later, or a recording";
        return vec![match llheat_ir::text::read(&text::decode_ir(bytes), detail) {
            Ok(module) if module == Module::default() => {
                Err(Failure::new(format!("{name} has no IR in it"), help))
            }
            read => read.map_err(|error| Failure::new(format!("{name}:{error}"), help)),
        }];
    };
    let mut modules = Vec::new();
    for part in container::read(bytes, detail) {
        match (part.content, part.member) {
            (Ok(Content::Module(module)), _) => modules.push(Ok(module)),
            (Ok(Content::Elsewhere), Some(member)) => {
                let member = path.with_file_name(member);
                // An archive that names itself or another must not be followed for ever.
                let is_thin = |bytes: &Vec<u8>| container::sniff(bytes) == Some(Kind::ThinArchive);
                match whole(&member) {
                    Ok(bytes) if is_thin(&bytes) || container::sniff(&bytes).is_none() => {}
                    Ok(bytes) => modules.extend(parse(&member, &bytes, Search::Folder, detail)),
                    Err(error) => {
                        let message = format!("{name}: its member {}: {error}", member.display());
                        modules.push(Err(Failure::new(
                            message,
                            "a thin archive needs its members where they were",
                        )));
                    }
                }
            }
            (Ok(_), _) => {}
            // What only looks like an object file at its start is not what a search is for.
            (Err(error), _)
                if search != Search::Named
                    && kind == Kind::Universal
                    && error.kind != ErrorKind::Unsupported => {}
            (Err(error), member) => {
                let help = match error.kind {
                    ErrorKind::Unsupported => {
                        "turn it into text with that LLVM's llvm-dis, and give llheat the .ll file"
                    }
                    _ => "the file is damaged or incomplete; build or copy it again",
                };
                let member = member.map(|member| format!("({member})")).unwrap_or_default();
                modules.push(Err(Failure::new(format!("{name}{member}, {error}"), help)));
            }
        }
    }
    modules
}
