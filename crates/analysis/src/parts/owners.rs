//! Finds the part that an instruction belongs to.

use std::sync::Arc;

use llheat_model::Site;
use llheat_model::machine::Instruction;

use super::survey::{Host, LoopKey, Unrolled};
use super::{Grain, Part, Survey};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner<'a> {
    Loop(LoopKey<'a>),
    /// Its first line tells it from a static of the same name.
    Function {
        name: Arc<str>,
        line: Option<u32>,
    },
}

pub struct Finder<'f, 'a> {
    host: &'f Host<'a>,
    own: &'f Survey<'a>,
    other: &'f Survey<'f>,
    unrolled: &'f Unrolled<'a>,
    grain: Grain,
    /// For each inlined function, whether it is a part of its own.
    is_apart: Vec<bool>,
}

impl<'f, 'a> Finder<'f, 'a> {
    pub fn new(
        host: &'f Host<'a>,
        own: &'f Survey<'a>,
        other: &'f Survey<'f>,
        unrolled: &'f Unrolled<'a>,
        grain: Grain,
    ) -> Self {
        let is_apart = host.inlined.iter().map(|name| own.inlines_otherwise(other, name)).collect();
        Self { host, own, other, unrolled, grain, is_apart }
    }

    /// For an instruction that was inlined, also the part that it would belong to otherwise.
    pub fn owners(
        &self,
        block: usize,
        instruction: &Instruction,
    ) -> (Owner<'a>, Option<Owner<'a>>) {
        let Host { unit, profile, code, name: own_name, inlined, loops, .. } = self.host;
        let has_loops = self.grain == Grain::LoopsApart;
        let in_loop = profile.loops.innermost[block].filter(|_| has_loops).map(|id| &loops[id]);
        let mut owners = code.levels(instruction).filter_map(|(function, position)| {
            let name = function.map_or(own_name, |id| &inlined[id as usize]);
            let own_loop = in_loop.filter(|key| key.function == *name);
            let holds = |(key, last): &&(LoopKey, u32)| {
                position.is_some_and(|(file, line)| {
                    (key.line..=*last).contains(&line)
                        && key.file == Some(&unit.files[file as usize].path)
                })
            };
            let unrolled = self.unrolled.get(name).filter(|_| has_loops).into_iter().flatten();
            let around = unrolled.filter(holds).map(|(key, _)| key).chain(own_loop);
            let innermost = around.max_by_key(|key| (key.line, key.column));
            match (innermost.or(in_loop.filter(|_| function.is_none())), function) {
                (Some(key), _) => Some(Owner::Loop(key.clone())),
                (None, Some(id)) => self.is_apart[id as usize].then(|| Owner::Function {
                    name: name.clone(),
                    line: code.inlined_functions[id as usize].1,
                }),
                (None, None) => Some(Owner::Function {
                    name: name.clone(),
                    line: profile.function.position.map(|at| at.line),
                }),
            }
        });
        let first = owners.next().expect("the function itself is the last level");
        let is_inlined = matches!(first, Owner::Function { .. });
        (first, is_inlined.then(|| owners.next()).flatten())
    }

    /// With nothing counted yet. `owner` is of an instruction of this function.
    pub fn part(&self, owner: &Owner<'a>) -> Part {
        let Host { unit, profile, code, inlined, .. } = self.host;
        let host =
            Site::of_function(&self.own.program.name.as_str().into(), unit, &profile.function);
        let (Owner::Loop(LoopKey { function: name, .. }) | Owner::Function { name, .. }) = owner;
        let id = inlined.iter().position(|other| other == name).filter(|_| *name != self.host.name);
        let symbol =
            id.map_or(host.symbol.clone(), |id| code.inlined_functions[id].0.as_str().into());
        let (file, line, column, row) = match owner {
            Owner::Loop(key) => (key.file, Some(key.line), key.column, self.own.rows.get(key)),
            Owner::Function { line, .. } if id.is_some() => {
                let instructions = code.blocks.iter().flat_map(|block| &block.instructions);
                let mut levels = instructions.flat_map(|instruction| code.levels(instruction));
                let at = levels
                    .find_map(|(function, at)| at.filter(|_| function.map(|it| it as usize) == id));
                (at.map(|(file, _)| &*unit.files[file as usize].path), *line, 0, None)
            }
            Owner::Function { line, .. } => (host.file.as_deref(), *line, 0, None),
        };
        let source = unit.files.iter().find(|source| Some(&*source.path) == file);
        Part {
            is_loop: matches!(owner, Owner::Loop(_)),
            row: row.map(|&row| row.clone()),
            has_same_source: file
                .is_some_and(|path| self.other.same_file(self.own, path).is_some()),
            site: Site {
                function: name.clone(),
                symbol,
                file: file.map(String::from),
                line: line.filter(|&line| line > 0),
                column: Some(column).filter(|&column| column > 0),
                is_system: source.map_or(host.is_system, |source| source.is_system),
                ..host.clone()
            },
            ..Part::default()
        }
    }
}
