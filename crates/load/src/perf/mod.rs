//! perf.data and perf's texts, read into samples and named stacks.

mod data;
mod samples;
mod stacks;

use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::WarmUp;
use llheat_perf::data::Depth;

use crate::{File, Input, Kind, Subject};
pub use data::ChosenSamples;
pub use samples::SampleFilter;
pub use stacks::{Detail, Stacks};

/// One perf profile. Those of a folder are never summed.
pub struct PerfInput<'a> {
    pub name: String,
    file: &'a File,
    /// What `perf record --threads` writes beside its main file.
    parts: Vec<&'a File>,
}

impl Input {
    /// A named file, or the profiles in a folder.
    pub fn perf_inputs(&self) -> Vec<PerfInput<'_>> {
        let below = |name: &str| self.files.iter().find(|file| file.path == self.path.join(name));
        if let Some(file) = below("data").filter(|file| file.kind == Kind::PerfData) {
            let parts = (0..).map_while(|at: u32| below(&format!("data.{at}"))).collect();
            return vec![PerfInput { name: self.name(), file, parts }];
        }
        let is_profile = |file: &&File| file.is_named || file.kind.subject() == Some(Subject::Perf);
        let mut files: Vec<&File> = self.files.iter().filter(is_profile).collect();
        // perf keeps the run before as `.old`.
        let is_current = |file: &&File| file.path.extension().is_none_or(|ending| ending != "old");
        if files.iter().any(is_current) {
            files.retain(is_current);
        }
        files
            .into_iter()
            .map(|file| PerfInput { name: file.name(), file, parts: Vec::new() })
            .collect()
    }

    /// A folder stands for its `perf.data`, or else for its one profile.
    pub fn perf_input(&self) -> Result<PerfInput<'_>, Diagnostic> {
        let mut all = self.perf_inputs();
        let usual = all.iter().position(|input| input.file.path == self.path.join("perf.data"));
        match (usual, &all[..]) {
            (Some(_), _) | (_, [_]) => Ok(all.swap_remove(usual.unwrap_or(0))),
            (_, []) => Err(Diagnostic::error(
                format!("{} holds no profile", self.name()),
                Subject::Perf.how_to_make(),
            )),
            (_, [first, ..]) => Err(Diagnostic::error(
                format!("{} holds {} profiles", self.name(), all.len()),
                format!("name one, such as {}", first.name),
            )),
        }
    }
}

impl PerfInput<'_> {
    /// The samples with their addresses, which only a perf.data has.
    pub fn data(
        &self,
        filter: &SampleFilter,
        depth: Depth,
        diagnostics: &mut Diagnostics,
    ) -> Result<ChosenSamples, Diagnostic> {
        if self.file.kind != Kind::PerfData {
            let message = format!("{} is no perf.data, and only that holds addresses", self.name);
            let other = || Diagnostic::error(message, Subject::Perf.how_to_make());
            return Err(self.file.wrong_kind(Subject::Perf).unwrap_or_else(other));
        }
        let warm_up = if matches!(depth, Depth::Stacks) { WarmUp::All } else { WarmUp::Nothing };
        self.about_this(diagnostics, |own| {
            data::read(self.file, &self.parts, filter, depth, warm_up, own)
        })
    }

    /// The stacks with their names, from any kind of perf input.
    pub fn stacks(
        &self,
        filter: &SampleFilter,
        detail: Detail,
        diagnostics: &mut Diagnostics,
    ) -> Result<Stacks, Diagnostic> {
        if self.file.kind == Kind::PerfData {
            let warm_up =
                if detail.inline_frames { WarmUp::SymbolsAndInlineFrames } else { WarmUp::Symbols };
            return self.about_this(diagnostics, |own| {
                let data = data::read(self.file, &self.parts, filter, Depth::Stacks, warm_up, own)?;
                Ok(stacks::of_data(data, detail, own))
            });
        }
        // The head of a text may end within its first stack, so unknown text is tried too.
        let is_text = matches!(self.file.kind, Kind::PerfText | Kind::Text | Kind::TimingReport);
        if let Some(error) = self.file.wrong_kind(Subject::Perf).filter(|_| !is_text) {
            return Err(error);
        }
        let text = crate::text::into_string(self.file.read()?);
        self.about_this(diagnostics, |own| stacks::of_text(&text, filter, detail, own))
    }

    /// Makes this input the subject of the diagnostics of `read` that have none.
    fn about_this<T>(
        &self,
        diagnostics: &mut Diagnostics,
        read: impl FnOnce(&mut Diagnostics) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let about = |diagnostic: Diagnostic| match diagnostic.subject {
            Some(_) => diagnostic,
            None => diagnostic.about(&self.name),
        };
        let mut own = Diagnostics::default();
        let result = read(&mut own).map_err(about);
        diagnostics.extend(own.into_iter().map(about));
        result
    }
}
