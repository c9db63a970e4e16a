//! What one build has inlined, called and kept as loops.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use llheat_ir::Checksum;
use llheat_model::machine::MachineCode;
use llheat_model::names::{demangle, without_clone_suffix};
use llheat_model::{CompileUnit, Counts, FunctionProfile, Program, Site, file_name};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::LoopRow;

/// A function of the binary that ran.
pub(super) struct Host<'a> {
    pub unit: &'a CompileUnit,
    pub profile: &'a FunctionProfile,
    pub code: &'a Arc<MachineCode>,
    pub counts: &'a Counts,
    pub name: Arc<str>,
    /// The names of its inlined functions.
    pub inlined: Vec<Arc<str>>,
    /// The source loop of each of its machine loops.
    pub loops: Vec<LoopKey<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct LoopKey<'a> {
    /// The one that it was written in.
    pub function: Arc<str>,
    pub file: Option<&'a str>,
    pub line: u32,
    pub column: u32,
}

/// By function, the loops that only the other build has, each with its last line.
pub(super) type Unrolled<'a> = FxHashMap<Arc<str>, Vec<(LoopKey<'a>, u32)>>;

/// Loops by function, line and column.
pub(super) type Shifted = FxHashSet<(Arc<str>, u32, u32)>;

pub struct Survey<'a> {
    pub program: &'a Program,
    pub(super) hosts: Vec<Host<'a>>,
    /// By name, how often each function of the binary was entered.
    entries: FxHashMap<Arc<str>, u128>,
    /// The functions of which inlined instructions ran.
    inlined: FxHashSet<Arc<str>>,
    /// The last line of each loop that ran.
    loops: FxHashMap<LoopKey<'a>, u32>,
    pub(super) rows: FxHashMap<LoopKey<'a>, &'a LoopRow>,
    files: FxHashMap<(&'a str, Option<Checksum>), &'a str>,
    checksums: FxHashMap<&'a str, Option<Checksum>>,
    names: RefCell<FxHashMap<String, Arc<str>>>,
}

impl<'a> Survey<'a> {
    /// `rows` has the program's loops.
    pub fn new(program: &'a Program, rows: &'a [LoopRow]) -> Self {
        let files = || program.units.iter().flat_map(|unit| &unit.files);
        let mut survey = Self {
            program,
            hosts: Vec::new(),
            entries: FxHashMap::default(),
            inlined: FxHashSet::default(),
            loops: FxHashMap::default(),
            rows: FxHashMap::default(),
            files: files()
                .map(|file| ((file_name(&file.path), file.checksum), &*file.path))
                .collect(),
            checksums: files().map(|file| (&*file.path, file.checksum)).collect(),
            names: RefCell::default(),
        };
        for row in rows.iter().filter(|row| *row.id.site.program == program.name) {
            let Site { symbol, file, line, column, .. } = &row.id.site;
            let (line, column) = (line.unwrap_or(0), column.unwrap_or(0));
            let file = file.as_deref().filter(|_| line > 0);
            survey.rows.insert(LoopKey { function: survey.name(symbol), file, line, column }, row);
        }
        for unit in &program.units {
            unit.functions.iter().for_each(|profile| survey.add(unit, profile));
        }
        survey
    }

    fn add(&mut self, unit: &'a CompileUnit, profile: &'a FunctionProfile) {
        let (Some(code), Some(counts)) = (&profile.machine, &profile.counts) else { return };
        let name = self.name(&profile.function.symbol);
        *self.entries.entry(name.clone()).or_default() += u128::from(counts.blocks[0]);
        if counts.blocks.iter().all(|&count| count == 0) {
            return;
        }
        let inlined = Vec::from_iter(code.inlined_functions.iter().map(|it| self.name(&it.0)));
        let loops = profile.loops.list.iter().zip(&code.loops).map(|(written, copy)| LoopKey {
            function: copy.written_in.as_ref().map_or(name.clone(), |symbol| self.name(symbol)),
            file: written.position.map(|at| &*unit.files[at.file.0 as usize].path),
            line: written.position.map_or(0, |at| at.line),
            column: written.position.map_or(0, |at| at.column),
        });
        let loops: Vec<LoopKey> = loops.collect();
        let (mut has_run, mut last_lines) = (vec![false; inlined.len()], vec![None; loops.len()]);
        for (at, block) in code.blocks.iter().enumerate().filter(|&(at, _)| counts.blocks[at] > 0) {
            let around = std::iter::successors(profile.loops.innermost[at], |&id| {
                profile.loops.list[id].parent
            });
            for (function, position) in block.instructions.iter().flat_map(|it| code.levels(it)) {
                function.into_iter().for_each(|id| has_run[id as usize] = true);
                let function = function.map_or(&name, |id| &inlined[id as usize]);
                for id in around.clone().filter(|&id| loops[id].function == *function) {
                    let is_in_file = |&(file, _): &(u32, u32)| {
                        Some(&*unit.files[file as usize].path) == loops[id].file
                    };
                    last_lines[id] =
                        last_lines[id].max(Some(position.filter(is_in_file).map_or(0, |at| at.1)));
                }
            }
        }
        for (key, last) in loops.iter().zip(last_lines).filter_map(|(key, last)| Some((key, last?)))
        {
            let known = self.loops.entry(key.clone()).or_insert(key.line);
            *known = last.max(*known);
        }
        self.inlined.extend(inlined.iter().zip(has_run).filter(|it| it.1).map(|it| it.0.clone()));
        self.hosts.push(Host { unit, profile, code, counts, name, inlined, loops });
    }

    /// Without what changes from build to build.
    pub fn name(&self, symbol: &str) -> Arc<str> {
        let known = self.names.borrow().get(symbol).cloned();
        known.unwrap_or_else(|| {
            let name: Arc<str> = demangle(without_clone_suffix(symbol)).into();
            self.names.borrow_mut().insert(symbol.into(), name.clone());
            name
        })
    }

    /// `None` if no function of that name has counters.
    pub fn entries(&self, name: &str) -> Option<u128> {
        self.entries.get(name).copied()
    }

    pub fn has_inlined(&self, name: &str) -> bool {
        self.inlined.contains(name)
    }

    /// Whether the two builds inlined different calls of that function.
    pub(super) fn inlines_otherwise(&self, other: &Survey, name: &str) -> bool {
        (self.has_inlined(name) || other.has_inlined(name))
            && self.entries(name).unwrap_or(0) != other.entries(name).unwrap_or(0)
    }

    /// Its own path for the same text as `other` has at `path`.
    pub(super) fn same_file(&self, other: &Survey, path: &str) -> Option<&'a str> {
        let checksum = *other.checksums.get(path)?;
        let same_path = self.checksums.get_key_value(path).filter(|(_, own)| **own == checksum);
        let files: &FxHashMap<(&str, _), &'a str> = &self.files;
        same_path
            .map(|(&path, _)| path)
            .or_else(|| files.get(&(file_name(path), checksum)).copied())
    }

    /// The loops that only `other` has, and those of its own that `other` has at another column.
    ///
    /// A loop without a keyword stands at a branch, whose column depends on clang's version.
    pub(super) fn unlike(&self, other: &Survey) -> (Unrolled<'a>, Shifted) {
        let (mut unrolled, own) = (other.loops_missing_in(self), self.loops_missing_in(other));
        let mut shifted = Shifted::default();
        for (function, theirs) in &mut unrolled {
            let ours = own.get(function).map_or(&[][..], Vec::as_slice);
            let line_of = |key: &LoopKey| (key.file.map(|it| file_name(it).to_owned()), key.line);
            let counts = |loops: &[(LoopKey, u32)]| {
                let mut counts: FxHashMap<_, usize> = FxHashMap::default();
                loops.iter().for_each(|(key, _)| *counts.entry(line_of(key)).or_default() += 1);
                counts
            };
            let on_line = [counts(ours), counts(theirs)];
            let is_shifted =
                |key: &LoopKey| on_line.iter().all(|counts| counts.get(&line_of(key)) == Some(&1));
            theirs.retain(|(key, _)| !is_shifted(key));
            let ours = ours.iter().filter(|(key, _)| is_shifted(key));
            shifted.extend(ours.map(|(key, _)| (function.clone(), key.line, key.column)));
        }
        (unrolled, shifted)
    }

    fn loops_missing_in<'o>(&self, other: &Survey<'o>) -> Unrolled<'o> {
        let mut missing = Unrolled::default();
        for (key, &last) in &self.loops {
            let Some(file) = key.file.and_then(|path| other.same_file(self, path)) else {
                continue;
            };
            let LoopKey { line, column, .. } = *key;
            let key = LoopKey { function: key.function.clone(), file: Some(file), line, column };
            if !other.loops.contains_key(&key) {
                missing.entry(key.function.clone()).or_default().push((key, last));
            }
        }
        missing
    }

    /// Of all its instructions, wherever they lie and whether they ran or not.
    pub fn code_hash(&self) -> u64 {
        let of_function = |profile: &FunctionProfile| {
            let (mut hasher, blocks) =
                (FxHasher::default(), profile.machine.iter().flat_map(|code| &code.blocks));
            without_clone_suffix(&profile.function.symbol).hash(&mut hasher);
            blocks.flat_map(|block| &block.instructions).for_each(|it| it.text.hash(&mut hasher));
            hasher.finish()
        };
        self.program
            .units
            .iter()
            .flat_map(|unit| &unit.functions)
            .map(of_function)
            .fold(0, u64::wrapping_add)
    }
}
