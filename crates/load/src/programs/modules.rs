//! Reads the IR in one file: text, bitcode, or whatever holds bitcode.

use llheat_ir::bitcode::ErrorKind;
use llheat_ir::container::{self, Content};
use llheat_ir::{Detail, Module};
use llheat_model::Diagnostic;

use crate::{File, Kind};

pub type Modules = Vec<Result<Module, Diagnostic>>;

/// How a file was come by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// The user named it, so text of no known kind is tried as IR.
    Named,
    /// Other kinds of file are passed over.
    Folder,
    /// So are programs and IR without a profile, which the recording was most likely made from.
    BesideRecording,
}

pub fn read(file: &File, search: Search, detail: Detail) -> Modules {
    let mut modules = match (file.kind, search) {
        (Kind::IrText, _) | (Kind::Text, Search::Named) => vec![read_text(file, detail)],
        (Kind::Object(container::Kind::Native), Search::BesideRecording) => Vec::new(),
        (Kind::Bitcode | Kind::Object(_), _) => read_container(file, search, detail),
        _ => Vec::new(),
    };
    if search == Search::BesideRecording {
        let has_profile = |module: &Module| {
            module.functions.iter().any(|function| function.entry_count.is_some())
        };
        modules.retain(|module| module.as_ref().map_or(true, has_profile));
    }
    modules
}

fn read_text(file: &File, detail: Detail) -> Result<Module, Diagnostic> {
    let (name, help) =
        (file.name(), "give the whole of a .ll or .bc file from LLVM 13 or later, or a recording");
    match llheat_ir::text::read(&file.read_large()?, detail) {
        Ok(module) if module == Module::default() => {
            Err(Diagnostic::error(format!("{name} has no IR in it"), help))
        }
        read => read.map_err(|error| Diagnostic::error(format!("{name}:{error}"), help)),
    }
}

fn read_container(file: &File, search: Search, detail: Detail) -> Modules {
    let parts = match file.read() {
        Ok(bytes) => container::read(&bytes, detail),
        Err(error) => return vec![Err(error)],
    };
    // A Java class has the magic number of a universal binary.
    let may_be_foreign =
        search != Search::Named && file.kind == Kind::Object(container::Kind::Universal);
    let mut modules = Vec::new();
    for part in parts {
        match (part.content, part.member) {
            (Ok(Content::Module(module)), _) => modules.push(Ok(module)),
            (Ok(Content::Elsewhere), Some(member)) => {
                modules.extend(read_thin_member(file, &member, detail))
            }
            (Ok(_), _) => {}
            (Err(error), _) if may_be_foreign && error.kind != ErrorKind::Unsupported => {}
            (Err(error), member) => {
                let help = match error.kind {
                    ErrorKind::Unsupported => {
                        "turn it into text with that LLVM's llvm-dis, and give llheat the .ll file"
                    }
                    _ => "the file is damaged or incomplete; build or copy it again",
                };
                let member = member.map(|member| format!("({member})")).unwrap_or_default();
                modules.push(Err(Diagnostic::error(
                    format!("{}{member}, {error}", file.name()),
                    help,
                )));
            }
        }
    }
    modules
}

fn read_thin_member(archive: &File, member: &str, detail: Detail) -> Modules {
    let path = archive.path.with_file_name(member);
    match File::new(path.clone(), path.clone(), false, None) {
        // An archive that names itself or another must not be followed for ever.
        Ok(file) if file.kind == Kind::Object(container::Kind::ThinArchive) => Vec::new(),
        Ok(file) => read(&file, Search::Folder, detail),
        Err(error) => {
            let message = format!("its member {}: {error}", path.display());
            let help = "a thin archive needs its members where they were";
            vec![Err(Diagnostic::error(message, help).about(archive.name()))]
        }
    }
}
