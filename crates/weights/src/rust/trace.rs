//! Traces a loop inside an iterator adaptor to the line of the workspace that set it going.
//!
//! The way there is through inlined frames, and through calls where all that ran come from one
//! line. Each closure has a type of its own, so most adaptors are instantiated for one use.

use llheat_ir::{Call, FrameId, Function, Linkage, Name, Position};
use llheat_model::{Caller, FunctionProfile};
use rustc_hash::FxHashMap;

use super::Unit;
use crate::call_graph::Id;

/// Adaptors are not nested deeper than this, and recursion ends here.
const MOST_CALLS: usize = 48;

struct Tracer<'a> {
    units: &'a [Unit<'a>],
    /// Each function's callers, with the call and how often it ran.
    calls: FxHashMap<Id, Vec<(Id, &'a Call, u64)>>,
    known: FxHashMap<Id, Option<Caller>>,
}

pub fn to_own_code(units: &mut [Unit]) {
    let mut tracer = Tracer::new(units);
    let mut traced = Vec::new();
    for (id, profile) in functions(units) {
        for (number, written) in profile.loops.list.iter().enumerate() {
            let file = written.position.map(|at| &units[id.0].files[at.file.0 as usize]);
            // A dependency's own loops stay where they were written.
            let is_foreign = file.is_none_or(|file| file.is_system && file.loops.is_empty());
            if is_foreign && is_adaptor(written_in(&profile.function, written.frame)) {
                traced.push((id, number, tracer.follow(id, None, written.frame, 0)));
            }
        }
    }
    for ((unit, function), number, caller) in traced {
        units[unit].functions[function].loops.list[number].traced_to = caller.map(Box::new);
    }
}

fn functions<'a>(units: &'a [Unit]) -> impl Iterator<Item = (Id, &'a FunctionProfile)> {
    let units = units.iter().enumerate();
    units.flat_map(|(at, unit)| {
        unit.functions.iter().enumerate().map(move |(number, profile)| ((at, number), profile))
    })
}

fn is_adaptor(symbol: &str) -> bool {
    ["iter", "Iter", "extend", "Extend"].iter().any(|part| symbol.contains(part))
}

fn written_in(function: &Function, frame: Option<FrameId>) -> &Name {
    function.inline_stack(frame).next().map_or(&function.symbol, |frame| &frame.subprogram.name)
}

impl<'a> Tracer<'a> {
    fn new(units: &'a [Unit<'a>]) -> Self {
        let mut definitions: FxHashMap<(Option<usize>, &str), Id> = FxHashMap::default();
        for (id, FunctionProfile { function, .. }) in functions(units) {
            definitions.insert(
                ((function.linkage == Linkage::Local).then_some(id.0), &function.symbol),
                id,
            );
        }
        let mut calls: FxHashMap<Id, Vec<_>> = FxHashMap::default();
        for (id, FunctionProfile { function, counts, .. }) in functions(units) {
            for (at, block) in function.blocks.iter().enumerate() {
                let count = counts.as_ref().map_or(0, |counts| counts.blocks[at]);
                for call in &block.calls {
                    let symbol = call.callee.symbol().unwrap_or_default();
                    let definition =
                        definitions.get(&(Some(id.0), symbol)).or(definitions.get(&(None, symbol)));
                    definition.iter().for_each(|&&definition| {
                        calls.entry(definition).or_default().push((id, call, count))
                    });
                }
            }
        }
        Self { units, calls, known: FxHashMap::default() }
    }

    fn profile(&self, id: Id) -> &'a FunctionProfile {
        &self.units[id.0].functions[id.1]
    }

    /// The position as a caller, if it is in the workspace.
    fn own(&self, id: Id, position: Option<Position>, frame: Option<FrameId>) -> Option<Caller> {
        let Position { file, line, column } = position?;
        let file = Some(&self.units[id.0].files[file.0 as usize]).filter(|file| !file.is_system)?;
        let symbol = written_in(&self.profile(id).function, frame).clone();
        Some(Caller { symbol, file: file.path.clone(), line, column })
    }

    fn follow(
        &mut self,
        id: Id,
        position: Option<Position>,
        frame: Option<FrameId>,
        depth: usize,
    ) -> Option<Caller> {
        let inlined =
            self.profile(id).function.inline_stack(frame).map(|frame| (frame.call, frame.parent));
        let mut places = std::iter::once((position, frame)).chain(inlined);
        places
            .find_map(|(position, frame)| self.own(id, position, frame))
            .or_else(|| self.only_caller(id, depth))
    }

    fn only_caller(&mut self, id: Id, depth: usize) -> Option<Caller> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        self.known.insert(id, None);
        let entries = self.profile(id).counts.as_ref().map_or(0, |counts| counts.blocks[0]);
        let mut calls = self.calls.get(&id).filter(|_| depth < MOST_CALLS)?.clone();
        calls.retain(|&(.., count)| count > 0 || entries == 0);
        // Entries that no direct call explains came through a pointer, from anywhere.
        let by_name = calls.iter().fold(0u64, |sum, &(.., count)| sum.saturating_add(count));
        let mut callers = calls
            .iter()
            .map(|(id, call, _)| self.follow(*id, call.position, call.frame, depth + 1));
        let first = callers.next()?.filter(|_| by_name >= entries)?;
        let only = callers.all(|other| other.as_ref() == Some(&first)).then_some(first);
        self.known.insert(id, only.clone());
        only
    }
}
