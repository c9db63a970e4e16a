//! What an imported program's file says beside its IR. A field keeps its meaning for ever.

use llheat_ir::Name;
use llheat_model::{
    LineColumn, MatchStats, Mismatch, MismatchKind, OwnSource, ProfileUse, SourceLoop, Statement,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Description {
    program: String,
    /// How many follow.
    pub modules: usize,
    front_end: bool,
    simplified: bool,
    shared: Vec<Name>,
    total: Option<u64>,
    matched: usize,
    /// Each with the counts that were lost.
    mismatched: Vec<(Name, u64)>,
    missing: Vec<(Name, u64)>,
    unused: Vec<(Name, u64)>,
    sources: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    path: String,
    /// The keyword, and the start, body and end.
    loops: Vec<(String, LineColumn, LineColumn, LineColumn)>,
}

const KEYWORDS: [(Statement, &str); 2] = [(Statement::For, "for"), (Statement::While, "while")];

impl Description {
    pub fn new(program: &str, applied: &ProfileUse, modules: usize) -> Self {
        let [mismatched, missing, unused] = MismatchKind::ALL.map(|kind| {
            let misfits = applied.fit.misfits.iter().filter(|it| it.kind == kind);
            misfits.map(|it| (it.symbol.clone(), it.lost)).collect()
        });
        let stored = |it: &SourceLoop| {
            let keyword = KEYWORDS
                .iter()
                .find(|known| known.0 == it.statement)
                .map_or("loop", |known| known.1);
            (keyword.into(), it.start, it.body, it.end)
        };
        let source = |it: &OwnSource| Source {
            path: it.path.clone(),
            loops: it.loops.iter().map(stored).collect(),
        };
        Self {
            program: program.into(),
            modules,
            front_end: applied.is_front_end,
            simplified: applied.is_simplified,
            shared: applied.shared.clone(),
            total: applied.fit.total,
            matched: applied.fit.matched,
            mismatched,
            missing,
            unused,
            sources: applied.own_sources.iter().map(source).collect(),
        }
    }

    pub fn into_parts(self) -> (String, ProfileUse) {
        let lists = MismatchKind::ALL.into_iter().zip([self.mismatched, self.missing, self.unused]);
        let misfits = lists.flat_map(|(kind, list)| {
            list.into_iter().map(move |(symbol, lost)| Mismatch { symbol, kind, lost })
        });
        let written = |(keyword, start, body, end): (String, _, _, _)| {
            let statement = KEYWORDS
                .iter()
                .find(|known| known.1 == keyword)
                .map_or(Statement::Other, |known| known.0);
            SourceLoop { statement, start, body, end }
        };
        let source = |it: Source| OwnSource {
            path: it.path,
            loops: it.loops.into_iter().map(written).collect(),
        };
        let applied = ProfileUse {
            is_front_end: self.front_end,
            is_simplified: self.simplified,
            shared: self.shared,
            fit: MatchStats::new(self.matched, misfits.collect(), self.total),
            own_sources: self.sources.into_iter().map(source).collect(),
        };
        (self.program, applied)
    }
}
