//! Makes a profile easier to read: short names, no plumbing, and only the part that matters.

use rustc_hash::FxHashMap;

use crate::names::{self, Role};
use crate::{FlatRow, Function, FunctionId, Kind, Profile, Weight, flat};

impl Profile {
    /// Merges instances under their short name, and folds pass managers and direct recursion.
    pub fn simplified(&self) -> Self {
        let mut simple = self.emptied();
        let (ids, roles) = self.shorten(&mut simple);
        let managers = simple.functions.intern(Function::new("[pass managers]", Kind::Named));
        let mut kept = Vec::new();
        self.for_each(|frames, weight| {
            let role = |at: usize| frames.get(at).map(|frame| roles[frame.index()]);
            let is_plumbing = |at: usize| role(at).is_some_and(Role::is_plumbing);
            // In a stripped compiler, the wrapper between a manager and its pass has no name.
            let is_wrapper = |at: usize| {
                self.functions[frames[at]].kind == Kind::Unnamed
                    && is_plumbing(at.wrapping_sub(1))
                    && (is_plumbing(at + 1) || role(at + 1) == Some(Role::Pass))
            };
            let shown = (0..frames.len()).filter(|&at| !is_plumbing(at) && !is_wrapper(at));
            kept.clear();
            kept.extend(shown.map(|at| ids[frames[at].index()]));
            kept.dedup();
            // Their own time is not their caller's.
            kept.extend((is_plumbing(frames.len() - 1) && !self.is_pruned).then_some(managers));
            simple.add(&kept, weight);
        });
        let listed = self.listed.iter().filter(|row| !roles[row.function.index()].is_plumbing());
        simple.listed =
            flat::merge(listed.map(|row| FlatRow { function: ids[row.function.index()], ..*row }));
        simple
    }

    /// For each function, the one that it becomes in `simple`, and its role.
    fn shorten(&self, simple: &mut Self) -> (Vec<FunctionId>, Vec<Role>) {
        let mut merged: FxHashMap<String, Function> = FxHashMap::default();
        let (mut short_names, mut roles) = (Vec::new(), Vec::new());
        for function in self.functions.values() {
            let (name, role) = function.short_name();
            let new = || Function { name: name.as_str().into(), ..function.clone() };
            let shared = merged.entry(name.clone()).or_insert_with(new);
            shared.binary.take_if(|it| function.binary.as_ref().is_some_and(|own| own != it));
            if function.kind == Kind::Named {
                shared.kind = Kind::Named;
            }
            short_names.push(name);
            roles.push(role);
        }
        let ids = short_names.iter().map(|name| simple.functions.intern(merged[name].clone()));
        (ids.collect(), roles)
    }

    /// Takes the marked functions out of every stack, so that their time is their callers' own.
    pub fn hiding(&self, is_hidden: &[bool]) -> Self {
        let mut rest = self.keeping_functions();
        let nowhere = rest.functions.intern(Function::new("[hidden]", Kind::Named));
        self.for_each(|frames, weight| {
            frames.retain(|frame| !is_hidden[frame.index()]);
            if !frames.last().is_some_and(|&leaf| self.functions[leaf].is_real()) {
                frames.push(nowhere);
            }
            rest.add(frames, weight);
        });
        rest.listed.extend(self.listed.iter().filter(|row| !is_hidden[row.function.index()]));
        rest
    }

    /// Keeps the stacks that hold a marked function, from its outermost call onwards.
    pub fn focusing(&self, is_focus: &[bool]) -> Self {
        let mut part = self.keeping_functions();
        self.for_each(|frames, weight| {
            if let Some(at) = frames.iter().position(|frame| is_focus[frame.index()]) {
                let is_grouped = self.functions[frames[0]].kind == Kind::Group && at > 0;
                frames.drain(usize::from(is_grouped)..at);
                part.add(frames, weight);
            }
        });
        if !part.has_stacks() {
            part.listed.extend(self.listed.iter().filter(|row| is_focus[row.function.index()]));
        }
        part
    }

    /// For a profile that was split by process: each one's name and stacks.
    pub fn by_process(&self) -> Vec<(String, Self)> {
        let mut parts: std::collections::BTreeMap<&str, Self> = Default::default();
        self.for_each(|frames, weight| {
            let first = &self.functions[frames[0]];
            let name = first.name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
            let name = name.filter(|_| first.kind == Kind::Group);
            let empty = || {
                let mut part = self.keeping_functions();
                part.total = Weight::default();
                part
            };
            let part = parts.entry(name.unwrap_or_default()).or_insert_with(empty);
            part.add(&frames[usize::from(name.is_some())..], weight);
            part.total += weight;
        });
        parts.into_iter().map(|(name, part)| (name.into(), part)).collect()
    }

    fn keeping_functions(&self) -> Self {
        let mut profile = self.emptied();
        profile.functions = self.functions.clone();
        profile
    }
}

impl Function {
    pub fn short_name(&self) -> (String, Role) {
        match self.kind {
            Kind::Named | Kind::Inlined => names::simplify(&self.name),
            _ => (self.name.to_string(), Role::Other),
        }
    }
}
