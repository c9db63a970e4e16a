//! The instructions of the functions that have most samples.

use llheat_binary::annotation::{Annotation, Place};
use llheat_model::text;
use llheat_report::source;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::limits::{ASSEMBLY_FUNCTIONS, LINE_COLUMNS, WHOLE_FUNCTION_INSTRUCTIONS};
use crate::values::{Count, Text};
use crate::{Notes, Topic};

/// Instructions before and after each one that has samples, in a function that is not kept whole.
const CONTEXT: usize = 16;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assembly {
    /// As the flame graph has it.
    name: Text,
    full_name: Text,
    symbol: Option<Text>,
    binary: Text,
    /// Of the profile.
    share: f64,
    samples: Count,
    /// Of the whole function.
    length: usize,
    may_lack_loops: bool,
    /// Whether its heat is exact counts, and an address the number of an instruction.
    is_counted: bool,
    instructions: Vec<Instruction>,
    /// Inline frames, innermost first.
    chains: Vec<Vec<Frame>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Instruction {
    at: usize,
    address: String,
    text: Text,
    target: Option<Text>,
    jump: Option<usize>,
    depth: u32,
    /// Of the loop that it heads.
    loop_share: Option<f64>,
    samples: Count,
    /// Of the function.
    share: f64,
    chain: usize,
}

#[derive(Serialize)]
struct Frame {
    name: Option<Text>,
    file: Option<Text>,
    line: Option<u32>,
    source: Option<String>,
}

impl Assembly {
    /// How many functions are worth annotating.
    pub const WANTED: usize = ASSEMBLY_FUNCTIONS;

    pub fn list(annotations: &[Annotation], has_source: bool, notes: &mut Notes) -> Vec<Self> {
        let list: Vec<Self> = annotations.iter().map(|it| Self::new(it, has_source)).collect();
        let rest = 1.0 - list.iter().map(|it| it.share).sum::<f64>();
        if list.first().is_some_and(|it| it.is_counted) {
            if list.len() == Self::WANTED {
                let note = format!(
                    "Only the {} hottest functions are here. `llheat annotate PATH FUNCTION` shows any.",
                    Self::WANTED
                );
                notes.add(Topic::Assembly, note);
            }
        } else if rest > 1e-9 {
            let note = format!(
                "{} of the samples are in code that is not at hand, or outside the {} hottest \
                 functions. `llheat annotate PATH FUNCTION` shows any function.",
                text::percent(rest),
                Self::WANTED
            );
            notes.add(Topic::Assembly, note);
        }
        let cut = list.iter().filter(|it| it.instructions.len() < it.length).count();
        if cut > 0 {
            let note = format!(
                "Instructions far from any that ran are left out of {} with over {}.",
                text::counted(cut, "functions"),
                text::counted(WHOLE_FUNCTION_INSTRUCTIONS, "instructions")
            );
            notes.add(Topic::Assembly, note);
        }
        list
    }

    fn new(annotation: &Annotation, has_source: bool) -> Self {
        let Annotation { name, rows, loops, heat, .. } = annotation;
        let mut chains = Vec::new();
        let mut numbers = FxHashMap::default();
        let instruction = |at: usize| {
            let row = &rows[at];
            let innermost = row.in_loop.map(|id| &loops[id]);
            let headed = innermost.filter(|it| it.header == at);
            Instruction {
                at,
                address: if annotation.is_counted {
                    at.to_string()
                } else {
                    format!("{:x}", row.address.0)
                },
                text: Text::from(&row.instruction),
                target: row.target.as_ref().map(|it| Text::from(&it.short)),
                jump: row.jump,
                depth: innermost.map_or(0, |it| it.depth),
                loop_share: headed.map(|it| annotation.share(it.heat)),
                samples: row.heat.samples.into(),
                share: annotation.share(row.heat),
                chain: *numbers.entry(&row.frames).or_insert_with(|| {
                    chains.push(row.frames.iter().map(|it| Frame::new(it, has_source)).collect());
                    chains.len() - 1
                }),
            }
        };
        let is_kept = |&at: &usize| {
            let near = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
            rows.len() <= WHOLE_FUNCTION_INSTRUCTIONS || near.iter().any(|it| it.heat.samples > 0)
        };
        Self {
            name: Text::from(&name.short),
            full_name: Text::from(&name.full),
            symbol: name.symbol.as_ref().map(Text::from),
            binary: Text::from(annotation.binary.to_string_lossy()),
            share: heat.share_of(annotation.profile),
            samples: heat.samples.into(),
            length: rows.len(),
            may_lack_loops: annotation.may_lack_loops,
            is_counted: annotation.is_counted,
            instructions: (0..rows.len()).filter(is_kept).map(instruction).collect(),
            chains,
        }
    }
}

impl Frame {
    fn new(place: &Place, has_source: bool) -> Self {
        let shown = |line: &str| text::fit(&source::expand_tabs(line.trim()), LINE_COLUMNS);
        Self {
            name: place.function.as_ref().map(|it| Text::from(&it.short)),
            file: place.file.as_ref().map(Text::from),
            line: place.line,
            source: place.source.as_deref().filter(|_| has_source).map(shown),
        }
    }
}
