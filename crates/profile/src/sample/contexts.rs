//! Profiles that keep a function's samples apart by its callers, as `[main:3 @ parse:1.2 @ next]`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Function, Samples, Symbol};

pub const SEPARATOR: &str = " @ ";

/// `None` if it is a plain symbol.
pub fn frames(name: &str) -> Option<impl Iterator<Item = &str>> {
    Some(name.strip_prefix('[')?.strip_suffix(']')?.split(SEPARATOR))
}

impl Samples {
    pub fn has_contexts(&self) -> bool {
        self.functions.keys().any(|name| frames(name).is_some())
    }

    /// With each function's contexts summed, as LLVM does for the summary.
    pub fn without_contexts(&self) -> Cow<'_, BTreeMap<Symbol, Function>> {
        if !self.has_contexts() {
            return Cow::Borrowed(&self.functions);
        }
        let mut functions: BTreeMap<Symbol, Function> = BTreeMap::new();
        for (name, function) in &self.functions {
            let symbol = frames(name).and_then(Iterator::last).unwrap_or(name);
            functions.entry(symbol.into()).or_default().add(function.clone(), 1);
        }
        Cow::Owned(functions)
    }
}
