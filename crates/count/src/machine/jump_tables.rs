//! Finds where indirect jumps lead.
//!
//! Jumps that share their destinations get one block without instructions between them and those, as
//! the handlers of an interpreter do. Where a jump cannot be traced to its table, all jumps of the
//! function share one such block, which costs the shape of its loops but no count.

use llheat_flow::Node;
use rustc_hash::FxHashSet;

use super::Context;
use super::blocks::{Block, Body, Way};
use super::listing::{Function, Kind, Line, symbols};
use super::target::Definition;

pub fn connect<'a>(
    body: &mut Body<'a>,
    context: &Context<'a>,
    function: &Function,
    jumps: &[Node],
) {
    let listing = &context.listing;
    let code = listing.lines[function.lines.clone()]
        .iter()
        .filter(|line| line.kind == Kind::Instruction && line.operands.contains(".LJTI"));
    let mut tables: Vec<&str> = code
        .flat_map(|line| symbols(line.operands))
        .filter(|name| listing.tables.contains_key(name))
        .collect();
    tables.sort_unstable();
    tables.dedup();
    let entries = |body: &Body, table: &str| -> Vec<(Way, Node)> {
        let label = |at: usize| body.labels.get(symbols(listing.lines[at].operands).next()?);
        listing.tables[table]
            .clone()
            .filter_map(|at| Some((Way::Entry(at), label(at)?.0)))
            .collect()
    };
    let taken = body.labels.iter().filter(|(label, _)| listing.escaping.contains(*label));
    let mut addresses: Vec<(Way, Node)> =
        taken.map(|(_, &(node, line))| (Way::Address(line), node)).collect();
    addresses.sort_unstable_by_key(|&(_, node)| node);

    // Each table that is found may lead back to more jumps, or to another table for the same jump.
    let mut found: Vec<Vec<&str>> = vec![Vec::new(); jumps.len()];
    while !tables.is_empty() {
        let mut predecessors = vec![Vec::new(); body.blocks.len()];
        for (at, block) in body.blocks.iter().enumerate() {
            block.ways.iter().for_each(|&(_, to)| predecessors[to].push(Node::new(at)));
        }
        for (&jump, own) in jumps.iter().zip(&found) {
            let ways = own
                .iter()
                .flat_map(|table| entries(body, table))
                .chain(addresses.iter().copied().filter(|_| own.is_empty()));
            ways.for_each(|(_, to)| predecessors[to].push(jump));
        }
        let before: usize = found.iter().map(Vec::len).sum();
        for (&jump, own) in jumps.iter().zip(&mut found) {
            own.extend(
                trace(body, context, &predecessors, jump)
                    .into_iter()
                    .filter(|table| tables.contains(table)),
            );
            own.sort_unstable();
            own.dedup();
        }
        if found.iter().map(Vec::len).sum::<usize>() == before {
            break;
        }
    }

    let is_clear = tables.iter().all(|table| found.iter().any(|own| own.contains(table)))
        && found.iter().all(|own| own.len() <= 1);
    if !is_clear {
        addresses.extend(tables.drain(..).flat_map(|table| entries(body, table)));
        found.iter_mut().for_each(Vec::clear);
    }
    let users = |table: Option<&str>| {
        Vec::from_iter(
            jumps
                .iter()
                .zip(&found)
                .filter(|(_, own)| own.first().copied() == table)
                .map(|(&jump, _)| jump),
        )
    };
    for table in tables {
        match (entries(body, table), &users(Some(table))[..]) {
            (ways, &[only]) => body.blocks[only].ways.extend(ways),
            (ways, several) => add_dispatch(body, several, ways, false),
        }
    }
    if addresses.is_empty() {
        users(None).into_iter().for_each(|jump| body.blocks[jump].returns = true);
    } else {
        // One of the jumps may be a tail call, and a label may be reached from outside.
        add_dispatch(body, &users(None), addresses, true);
    }
}

fn add_dispatch(body: &mut Body, jumps: &[Node], ways: Vec<(Way, Node)>, may_not_return: bool) {
    let dispatch =
        body.add_placeless(Block { number: "dispatch", ways, may_not_return, ..Block::default() });
    jumps.iter().for_each(|&jump| body.blocks[jump].ways.push((Way::Dispatch, dispatch)));
}

/// The tables whose address reaches a jump. The compiler has made sure that it survives on the way,
/// so only the instructions that name its place as their destination matter.
fn trace<'a>(
    body: &Body<'a>,
    context: &Context<'a>,
    predecessors: &[Vec<Node>],
    jump: Node,
) -> Vec<&'a str> {
    let lines_of = |node: Node| -> Vec<&Line<'a>> {
        body.steps[body.blocks[node].steps.clone()]
            .iter()
            .map(|step| &context.listing.lines[step.lines.end - 1])
            .collect()
    };
    let Some((reader, base)) = context.target.table_base(&lines_of(jump)) else {
        return Vec::new();
    };
    if base.starts_with(".LJTI") {
        return vec![base];
    }
    let (mut tables, mut seen, mut work) =
        (Vec::new(), FxHashSet::default(), vec![(jump, reader, base)]);
    'paths: while let Some((node, end, mut place)) = work.pop() {
        for line in lines_of(node).into_iter().take(end).rev() {
            match context.target.definition(line, place) {
                Definition::Untouched => continue,
                Definition::CopyOf(source) => {
                    place = source;
                    continue;
                }
                Definition::Table(table) => tables.push(table),
                Definition::Unknown => {}
            }
            continue 'paths;
        }
        work.extend(
            predecessors[node]
                .iter()
                .filter(|&&from| seen.insert((from, place)))
                .map(|&from| (from, usize::MAX, place)),
        );
    }
    tables
}
