//! The samples of a perf.data by function: as annotated instructions, and as a sample profile.

mod choose;
mod convert;
mod evidence;
mod functions;
mod lookup;

use llheat_binary::Syntax;
use llheat_binary::annotation::Annotation;
use llheat_model::{Diagnostic, Diagnostics};

pub use convert::{Converted, convert};
use functions::HotFunction;
pub use functions::Sampled;
use lookup::Lookup;
pub use lookup::ReadSource;

impl Sampled {
    /// The `count` hottest functions whose code is at hand.
    pub fn annotate_hottest(
        &self,
        count: usize,
        read_source: ReadSource,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Annotation> {
        let mut lookup = Lookup::new(read_source);
        let hottest = self.functions.iter().take(count);
        hottest
            .filter_map(|hot| self.annotation(hot, Syntax::default(), &mut lookup, diagnostics))
            .collect()
    }

    /// The hottest function that `wanted` names, or the hottest of all.
    pub fn annotate(
        &self,
        wanted: Option<&str>,
        syntax: Syntax,
        read_source: ReadSource,
        diagnostics: &mut Diagnostics,
    ) -> Result<Annotation, Diagnostic> {
        let mut lookup = Lookup::new(read_source);
        let hot = choose::function(self, wanted, &mut lookup, diagnostics)?;
        let annotation =
            self.annotation(hot, syntax, &mut lookup, diagnostics).ok_or_else(|| {
                Diagnostic::error(
                    "there is no code to show",
                    "`llheat tree --flat` lists the functions",
                )
            })?;
        let (name, binary) = (&annotation.name.short, annotation.binary.display());
        if !annotation.has_lines() {
            diagnostics.warn(format!("{binary} has no source lines for {name}; build it with -g"));
        }
        if annotation.may_lack_loops {
            diagnostics.warn(format!(
                "{name} has a jump whose targets are not known; loops through it are not marked"
            ));
        }
        if annotation.lacks_deep_loops {
            diagnostics.warn(format!(
                "{name} nests irreducible loops too deeply; the deepest are not marked"
            ));
        }
        Ok(annotation)
    }

    fn annotation(
        &self,
        hot: &HotFunction,
        syntax: Syntax,
        lookup: &mut Lookup,
        diagnostics: &mut Diagnostics,
    ) -> Option<Annotation> {
        let annotation =
            Annotation::new(&hot.binary, &hot.function(), &hot.samples, self.heat, syntax, lookup);
        if annotation.is_none() {
            diagnostics.warn(format!(
                "the code of {} cannot be read as x86-64 or AArch64",
                lookup.function(hot).short
            ));
        }
        diagnostics.warn_all(hot.binary.warnings());
        diagnostics.warn_all(lookup.warnings.drain(..));
        annotation
    }
}
