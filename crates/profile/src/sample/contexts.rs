//! Profiles that keep a function's samples apart by its callers, as `[main:3 @ parse:1.2 @ next]`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Function, Location, Samples, Symbol};

const SEPARATOR: &str = " @ ";

/// A function, and where it calls the next.
pub type Frame<'a> = (&'a str, Location);

fn inside(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']')
}

/// Never empty: a plain symbol is one frame.
pub fn frames(name: &str) -> Vec<Frame<'_>> {
    let Some(context) = inside(name) else { return vec![(name, Location::default())] };
    let frame = |text| {
        let (name, at) = str::rsplit_once(text, ':')?;
        Some((name, Location::parse(at.as_bytes())?))
    };
    context.split(SEPARATOR).map(|it| frame(it).unwrap_or((it, Location::default()))).collect()
}

pub fn spell(frames: &[(Symbol, Location)]) -> Symbol {
    let (last, callers) = frames.split_last().map_or(("", frames), |(it, rest)| (&it.0, rest));
    let callers: String =
        callers.iter().map(|(name, at)| format!("{name}:{at}{SEPARATOR}")).collect();
    format!("[{callers}{last}]").into()
}

/// Renames a symbol, or each function of a context.
pub fn rename(name: &str, new_name: impl Fn(&str) -> Symbol) -> Symbol {
    if inside(name).is_none() {
        return new_name(name);
    }
    spell(&frames(name).iter().map(|&(name, at)| (new_name(name), at)).collect::<Vec<_>>())
}

impl Samples {
    pub fn has_contexts(&self) -> bool {
        self.functions.keys().any(|name| inside(name).is_some())
    }

    /// With each function's contexts summed, as LLVM does for the summary.
    pub fn without_contexts(&self) -> Cow<'_, BTreeMap<Symbol, Function>> {
        if !self.has_contexts() {
            return Cow::Borrowed(&self.functions);
        }
        let mut functions: BTreeMap<Symbol, Function> = BTreeMap::new();
        for (name, function) in &self.functions {
            let symbol = frames(name).last().map_or(&**name, |frame| frame.0);
            functions.entry(symbol.into()).or_default().add(function.clone(), 1);
        }
        Cow::Owned(functions)
    }
}
