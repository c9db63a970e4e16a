//! One function of a machine recording, with each instruction's count.

use std::sync::Arc;

use llheat_binary::LinkAddress;
use llheat_binary::annotation::{Annotation, Heat, Loop, Name, Place, Row};
use llheat_model::filter::{Pattern, closest};
use llheat_model::machine::FileLine;
use llheat_model::names::{demangle, short, without_parameters};
use llheat_model::{Diagnostic, Diagnostics, Program};
use rustc_hash::FxHashMap;

use crate::copies::{self, Variant};

/// Gives the text of a source file, if it is the one that was compiled.
pub type ReadSource<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

fn heat(count: u64) -> Heat {
    Heat { samples: count, period: count }
}

fn name(symbol: &str) -> Arc<Name> {
    let full = demangle(symbol);
    Arc::new(Name { symbol: Some(symbol.into()), short: short(&full), full })
}

/// The hottest function that `wanted` names, or that it was inlined into.
pub fn annotate(
    programs: &[Program],
    wanted: Option<&str>,
    read_source: ReadSource,
    diagnostics: &mut Diagnostics,
) -> Result<Annotation, Diagnostic> {
    let functions: Vec<_> =
        programs.iter().map(|program| (program, copies::find(program))).collect();
    let all = functions.iter().flat_map(|(program, all)| {
        all.iter().flat_map(move |copies| {
            copies.variants.iter().map(move |variant| (*program, all, variant))
        })
    });
    let mut all: Vec<_> = all.filter(|(.., variant)| variant.profile.machine.is_some()).collect();
    if let Some(pattern) = wanted.map(Pattern::new) {
        let test = |symbol: &str| {
            let name = name(symbol);
            pattern.test([symbol, &name.full, &name.short, without_parameters(&name.full)])
        };
        let inlined = |variant: &Variant| {
            let functions = variant.profile.machine.iter().flat_map(|code| &code.inlined_functions);
            functions.filter_map(|(symbol, _)| test(symbol)).min()
        };
        // A function's own code goes before a copy of it in another, unless that never ran.
        let matches = all.iter().map(|(.., variant)| {
            let own = test(&variant.profile.function.symbol);
            let has_run = variant.counts.as_ref().is_some_and(|counts| counts.blocks[0] > 0);
            let own = own.map(|found| (found, !has_run, false));
            own.into_iter().chain(inlined(variant).map(|found| (found, !has_run, true))).min()
        });
        all = closest(matches).into_iter().map(|at| all[at]).collect();
    }
    let Some((program, functions, variant)) =
        all.into_iter().max_by_key(|(.., variant)| work(variant))
    else {
        return Err(Diagnostic::error(
            format!("no function matches {}", wanted.unwrap_or("*")),
            "`llheat functions` lists them",
        ));
    };
    diagnostics.warn_all(
        variant
            .quality()
            .reason()
            .map(|reason| format!("these counts are not exact: {}", reason.explanation())),
    );
    Ok(annotation(program, copies::total_work(functions), variant, read_source))
}

/// The `most` functions that have the largest shares of their programs.
pub fn annotate_hottest(
    programs: &[Program],
    most: usize,
    read_source: ReadSource,
) -> Vec<Annotation> {
    let functions = Vec::from_iter(programs.iter().map(copies::find));
    let mut all = Vec::new();
    for (program, functions) in programs.iter().zip(&functions) {
        let (total, variants) =
            (copies::total_work(functions), functions.iter().flat_map(|it| &it.variants));
        let ran = variants.filter(|it| it.profile.machine.is_some() && work(it) > 0);
        all.extend(
            ran.map(|variant| (work(variant) as f64 / total as f64, program, total, variant)),
        );
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let hottest = all.into_iter().take(most);
    hottest
        .map(|(_, program, total, variant)| annotation(program, total, variant, read_source))
        .collect()
}

fn work(variant: &Variant) -> u128 {
    variant.block_work().filter_map(|work| work.counted()).sum()
}

fn annotation(
    program: &Program,
    total: u128,
    variant: &Variant,
    read_source: ReadSource,
) -> Annotation {
    let (rows, loops) = rows(variant, read_source);
    Annotation {
        name: name(&variant.profile.function.symbol),
        binary: program.name.clone().into(),
        heat: rows.iter().map(|row| row.heat).sum(),
        profile: heat(total.try_into().unwrap_or(u64::MAX)),
        rows,
        loops,
        is_counted: true,
        may_lack_loops: false,
        lacks_deep_loops: false,
    }
}

fn rows(
    Variant { unit, profile, counts }: &Variant,
    read_source: ReadSource,
) -> (Vec<Row>, Vec<Loop>) {
    let (Some(code), Some(counts)) = (&profile.machine, counts) else { return Default::default() };
    let mut texts = FxHashMap::default();
    let inlined: Vec<Arc<Name>> =
        code.inlined_functions.iter().map(|(symbol, _)| name(symbol)).collect();
    let own = name(&profile.function.symbol);
    let mut place = |(function, position): (Option<u32>, Option<FileLine>)| {
        let path = position.map(|(file, _)| &*unit.files[file as usize].path);
        let source = position.zip(path).and_then(|((file, line), path)| {
            let text: &Option<Vec<Arc<str>>> = texts.entry(file).or_insert_with(|| {
                let plain = |line: &str| line.trim().replace('\t', " ").into();
                Some(read_source(path)?.lines().map(plain).collect())
            });
            text.as_ref()?.get((line as usize).checked_sub(1)?).cloned()
        });
        Place {
            function: Some(function.map_or(&own, |at| &inlined[at as usize]).clone()),
            file: path.map(Into::into),
            line: position.map(|(_, line)| line),
            column: None,
            source,
        }
    };
    let starts: Vec<usize> = code
        .blocks
        .iter()
        .scan(0, |next, block| Some(std::mem::replace(next, *next + block.instructions.len())))
        .collect();
    let count: usize = code.blocks.iter().map(|block| block.instructions.len()).sum();
    let skeleton = |written: &llheat_model::Loop| Loop {
        header: starts[written.header].min(count.saturating_sub(1)),
        span: count..0,
        parent: written.parent.map(|id| id.index()),
        depth: written.depth,
        instructions: 0,
        heat: Heat::default(),
    };
    let (mut rows, mut loops) =
        (Vec::new(), Vec::from_iter(profile.loops.list.iter().map(skeleton)));
    for (at, block) in code.blocks.iter().enumerate() {
        let in_loop = profile.loops.innermost[at].map(|id| id.index());
        for (place_in_block, instruction) in block.instructions.iter().enumerate() {
            let jump = block
                .jump
                .filter(|_| place_in_block + 1 == block.instructions.len())
                .map(|to| starts[to as usize]);
            let callee =
                instruction.text.split([' ', '@', '*', '(']).find(|word| word.starts_with("_Z"));
            rows.push(Row {
                address: LinkAddress(rows.len() as u64),
                instruction: instruction.text.clone(),
                target: callee.map(name),
                jump: jump.filter(|&row| row < count),
                in_loop,
                heat: heat(counts.blocks[at]),
                frames: code
                    .levels(instruction)
                    .filter(|_| instruction.position.is_some())
                    .map(&mut place)
                    .collect(),
            });
        }
        let (span, mut around) = (starts[at]..rows.len(), in_loop);
        while let Some(id) = around.filter(|_| !span.is_empty()) {
            loops[id].include(
                &span,
                span.len(),
                heat(counts.blocks[at].saturating_mul(span.len() as u64)),
            );
            around = loops[id].parent;
        }
    }
    (rows, loops)
}
