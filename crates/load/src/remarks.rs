//! Streams the remarks of the inputs to whatever joins them to rows.

use std::collections::HashSet;
use std::io::Read;

use llheat_model::{Diagnostic, Diagnostics};
use llheat_remarks::{Error, Format, Remark};

use crate::{File, Inputs, Kind, Subject};

impl Inputs {
    /// Shows `visit` each remark of a pass that `wants` accepts. Returns whether there was a file of
    /// remarks. In a damaged one, those before the damage still count. The remarks of links come
    /// last, and `visit` is told which those are.
    pub fn remarks(
        &self,
        wants: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&Remark, bool),
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let mut seen = HashSet::new();
        let (mut all, mut has_any) = (Vec::new(), false);
        for input in self.for_remarks.iter().map(|&at| &self.list[at]) {
            let is_wanted = |file: &&File| file.is_named || matches!(file.kind, Kind::Remarks(_));
            let files: Vec<&File> = input.files.iter().filter(is_wanted).collect();
            if files.is_empty() {
                diagnostics.extend(input.lacks(Subject::Remarks, "no remarks"));
            }
            all.extend(files.into_iter().filter(|file| seen.insert(&file.identity)));
        }
        // Clang names them `a.out.opt.ld.yaml`, and ThinLTO adds `.thin.1.yaml` to any name.
        let is_of_link = |file: &File| {
            [".ld.", ".thin."].iter().any(|part| {
                file.path.file_name().unwrap_or_default().to_string_lossy().contains(part)
            })
        };
        all.sort_by_key(|file| is_of_link(file));
        for file in all {
            let is_of_link = is_of_link(file);
            has_any |=
                diagnostics.ok(read(file, &wants, |remark| visit(remark, is_of_link))).is_some();
        }
        has_any
    }
}

fn read(
    file: &File,
    wants: impl Fn(&str) -> bool,
    visit: impl FnMut(&Remark),
) -> Result<(), Diagnostic> {
    let fail =
        |what: &dyn std::fmt::Display, help| Diagnostic::error(what, help).about(file.name());
    if file.kind == Kind::Remarks(Format::Bitstream) {
        let help = "compile it again, with -fsave-optimization-record=yaml";
        return llheat_remarks::read_bitstream(&file.read()?, wants, visit)
            .map_err(|error| fail(&error, help));
    }
    let stream = file.stream().map_err(|error| file.unreadable(&error))?;
    if file.kind != Kind::Remarks(Format::Yaml) {
        // The file is empty if the compiler had nothing to say.
        let mut bytes = std::io::BufReader::new(stream).bytes();
        let is_blank = bytes.all(|byte| byte.is_ok_and(|byte| byte.is_ascii_whitespace()));
        let other = || fail(&"this is not a file of remarks", Subject::Remarks.how_to_make());
        return if is_blank {
            Ok(())
        } else {
            Err(file.wrong_kind(Subject::Remarks).unwrap_or_else(other))
        };
    }
    llheat_remarks::read(stream, wants, visit).map_err(|error| match error {
        Error::Io(error) => file.unreadable(&error),
        error => fail(&error, "compile it again; the remarks before that line were used"),
    })
}
