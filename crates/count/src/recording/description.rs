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
    #[serde(default)]
    atomic: bool,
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
    pub fn new(program: &str, profile_use: &ProfileUse, modules: usize) -> Self {
        let [mismatched, missing, unused] = MismatchKind::ALL.map(|kind| {
            let mismatches =
                profile_use.match_stats.mismatches.iter().filter(|mismatch| mismatch.kind == kind);
            mismatches.map(|mismatch| (mismatch.symbol.clone(), mismatch.lost)).collect()
        });
        let stored = |written: &SourceLoop| {
            let keyword = KEYWORDS
                .iter()
                .find(|known| known.0 == written.statement)
                .map_or("loop", |known| known.1);
            (keyword.into(), written.start, written.body, written.end)
        };
        let source = |source: &OwnSource| Source {
            path: source.path.clone(),
            loops: source.loops.iter().map(stored).collect(),
        };
        Self {
            program: program.into(),
            modules,
            front_end: profile_use.is_front_end,
            simplified: profile_use.is_simplified,
            atomic: profile_use.is_atomic,
            shared: profile_use.shared.clone(),
            total: profile_use.match_stats.total,
            matched: profile_use.match_stats.matched,
            mismatched,
            missing,
            unused,
            sources: profile_use.own_sources.iter().map(source).collect(),
        }
    }

    pub fn into_parts(self) -> (String, ProfileUse) {
        let lists = MismatchKind::ALL.into_iter().zip([self.mismatched, self.missing, self.unused]);
        let mismatches = lists.flat_map(|(kind, list)| {
            list.into_iter().map(move |(symbol, lost)| Mismatch { symbol, kind, lost })
        });
        let written = |(keyword, start, body, end): (String, _, _, _)| {
            let statement = KEYWORDS
                .iter()
                .find(|known| known.1 == keyword)
                .map_or(Statement::Other, |known| known.0);
            SourceLoop { statement, start, body, end, ends_by_condition: false }
        };
        let source = |source: Source| OwnSource {
            path: source.path,
            loops: source.loops.into_iter().map(written).collect(),
        };
        let profile_use = ProfileUse {
            is_front_end: self.front_end,
            is_simplified: self.simplified,
            is_atomic: self.atomic,
            shared: self.shared,
            match_stats: MatchStats::new(self.matched, mismatches.collect(), self.total),
            own_sources: self.sources.into_iter().map(source).collect(),
        };
        (self.program, profile_use)
    }
}
