//! Sums LLVM's tables, so that no time is counted twice.

use rustc_hash::FxHashMap;

use super::roles::{self, Clock, Host, Role};
use super::tables::{Row, Table};
use crate::nanos::Nanos;
use crate::{Phase, Sum, names};

const IR_GENERATION: &str = "LLVM IR generation";
const CLOCKS: usize = Clock::IrParsing as usize + 1;

/// The tables of one compilation, or of several that parallel jobs have mixed.
#[derive(Default)]
struct Group {
    clocks: [Option<Nanos>; CLOCKS],
    /// What the tables of passes come to, by phase.
    passes: [Nanos; Phase::ALL.len()],
    compilations: u64,
    /// Whether it has passes that belong to no phase.
    is_of_mlir: bool,
}

/// Whether there are passes, and no sign of the program that ran them.
pub fn is_only_passes(tables: &[Table]) -> bool {
    let roles: Vec<Role> = tables.iter().flat_map(roles::roles).collect();
    roles.iter().any(|role| matches!(role, Role::Pass(_)))
        && !roles.iter().any(|role| matches!(role, Role::Clock(_)))
}

/// `back_end` is time that is known to hold the passes, from outside the tables.
pub fn sum(tables: &[Table], back_end: Option<Nanos>) -> Sum {
    let roles: Vec<Vec<Role>> = tables.iter().map(roles::roles).collect();
    let has =
        |at: usize, test: fn(&Role) -> bool| roles.get(at).is_some_and(|it| it.iter().any(test));
    let is_clangs = |role: &Role| matches!(role, Role::Clock(Clock::Whole | Clock::FrontEnd));
    let mut sum = Sum::default();
    let mut group = Group::default();
    group.clocks[Clock::BackEnd as usize] = back_end;
    for (at, table) in tables.iter().enumerate() {
        group.add(table, &roles[at], &mut sum);
        // Clang parses IR too, and then its own table follows.
        let ends_tool =
            has(at, |role| *role == Role::Clock(Clock::IrParsing)) && !has(at + 1, is_clangs);
        if has(at, is_clangs) || ends_tool {
            group.compilations += 1;
            if group.holds_its_passes() {
                std::mem::take(&mut group).settle(&mut sum);
            }
        }
    }
    group.settle(&mut sum);
    add_inner_rows(tables, &roles, &mut sum);
    sum.compilations = sum.compilations.max(1);
    sum
}

impl Group {
    fn add(&mut self, table: &Table, roles: &[Role], sum: &mut Sum) {
        let mut seen: FxHashMap<&str, u32> = FxHashMap::default();
        let mut phases = Vec::new();
        for (Row { name, time, parts, .. }, &role) in table.rows.iter().zip(roles) {
            match role {
                Role::Pass(phase) => {
                    let nth = seen.entry(name).and_modify(|nth| *nth += 1).or_default();
                    sum.add_row(name, *nth, *time, Some(phase));
                    if let Some(pass) = sum.passes.get_mut(names::without_instance(name)) {
                        parts.iter().for_each(|(part, time)| pass.parts.add(part, *time));
                    }
                    self.passes[phase as usize] += *time;
                    self.is_of_mlir |= phase == Phase::Other;
                    phases.push(phase);
                }
                Role::Clock(clock) => *self.clocks[clock as usize].get_or_insert_default() += *time,
                _ => {}
            }
        }
        // The rows that were rounded to nothing, or lost.
        if let (Some(total), Some(&first)) = (table.total, phases.first()) {
            let phase = if phases.iter().all(|&it| it == first) { first } else { Phase::Other };
            self.passes[phase as usize] += total.less(table.rows.iter().map(|row| row.time).sum());
        }
    }

    fn clock(&self, clock: Clock) -> Nanos {
        self.clocks[clock as usize].unwrap_or_default()
    }

    fn has(&self, clock: Clock) -> bool {
        self.clocks[clock as usize].is_some()
    }

    fn back_end(&self) -> Nanos {
        self.clock(Clock::BackEnd)
            + self.clock(Clock::Optimiser)
            + self.clock(Clock::CodeGeneration)
    }

    /// If not, some are of a job whose own timers are yet to come.
    fn holds_its_passes(&self) -> bool {
        let (back_end, whole) = (self.back_end().wall, self.clock(Clock::Whole).wall);
        let passes: Nanos = self.passes.into_iter().sum();
        back_end == 0.0 || passes.wall <= back_end && self.clock(Clock::BackEnd).wall <= whole
    }

    /// Whether the front end is only known as a part of the whole. `in_phases` is the back end's time.
    fn hides_front_end(&self, in_phases: Nanos) -> bool {
        self.has(Clock::Whole) && !self.has(Clock::BackEnd) && in_phases.wall != 0.0
    }

    fn front_end(&self, in_phases: Nanos) -> Nanos {
        let timed = self.clock(Clock::FrontEnd) + self.clock(Clock::IrGeneration);
        match () {
            () if self.hides_front_end(in_phases) => timed,
            () if self.has(Clock::Whole) => {
                timed + self.clock(Clock::Whole).less(self.clock(Clock::BackEnd))
            }
            () if self.has(Clock::FrontEnd) => timed + self.clock(Clock::IrWithinFrontEnd),
            () => timed + self.clock(Clock::IrWithinFrontEnd) + self.clock(Clock::IrParsing),
        }
    }

    /// The time that is in no phase, and what it was spent on.
    fn rest(&self, in_phases: Nanos) -> (Nanos, &'static str) {
        if self.hides_front_end(in_phases) {
            (self.clock(Clock::Whole).less(in_phases), "the front end, and passes with no timer")
        } else if self.back_end().wall > 0.0 {
            (self.back_end().less(in_phases), "the back end, between passes")
        } else {
            (self.passes[Phase::Other as usize], "rows that were lost or rounded away")
        }
    }

    fn settle(self, sum: &mut Sum) {
        let passes = |phase: Phase| self.passes[phase as usize];
        let phase = |clock, phase| {
            if self.has(clock) { self.clock(clock).at_least(passes(phase)) } else { passes(phase) }
        };
        let optimiser = phase(Clock::Optimiser, Phase::Optimiser);
        let code_generation = phase(Clock::CodeGeneration, Phase::CodeGeneration);
        let in_phases = optimiser + code_generation + passes(Phase::BackEnd);
        let (other, meaning) = self.rest(in_phases);
        for (phase, time) in [
            (Phase::FrontEnd, self.front_end(in_phases) + passes(Phase::FrontEnd)),
            (Phase::Optimiser, optimiser),
            (Phase::CodeGeneration, code_generation),
            (Phase::BackEnd, passes(Phase::BackEnd)),
            (Phase::Other, other),
        ] {
            sum.phase(phase).time += time;
        }
        for (clock, name) in [
            (Clock::IrGeneration, IR_GENERATION),
            (Clock::IrWithinFrontEnd, IR_GENERATION),
            (Clock::IrParsing, "LLVM IR parsing"),
        ] {
            if self.has(clock) {
                sum.phase(Phase::FrontEnd).parts.add(name, self.clock(clock));
            }
        }
        if other.wall > 0.0 && !self.is_of_mlir {
            sum.phase(Phase::Other).parts.add(meaning, other);
        }
        sum.compilations += self.compilations;
    }
}

/// The rows that overlap passes. Steps go to their pass in the nearest table that has one.
fn add_inner_rows(tables: &[Table], roles: &[Vec<Role>], sum: &mut Sum) {
    let rows = || {
        let tables = tables.iter().zip(roles).enumerate();
        tables.flat_map(|(at, (table, roles))| {
            let rows = table.rows.iter().zip(roles);
            rows.map(move |(row, &role)| (at, names::without_instance(&row.name), row.time, role))
        })
    };
    let hosts = Host::ALL.map(|host| {
        let hosts =
            rows().filter(|(_, name, _, role)| matches!(role, Role::Pass(_)) && host.is(name));
        hosts.map(|(at, name, ..)| (at, name)).collect::<Vec<_>>()
    });
    let is_alone = sum.passes.is_empty() && sum.total().wall == 0.0;
    for (at, name, time, role) in rows() {
        match role {
            Role::Pass(_) | Role::Clock(_) => {}
            Role::Wrapper => sum.wrappers.add(name, time),
            // With nothing to lie within, they are all that there is to show.
            _ if is_alone => {
                sum.add_row(name, 0, time, None);
                sum.phase(Phase::Other).time += time;
            }
            Role::Analysis => sum.analyses.add(name, time),
            Role::Stranger => sum.analyses.add(&format!("{}: {name}", tables[at].title), time),
            Role::Step(host) => {
                let hosts = &hosts[host as usize];
                let after = hosts.partition_point(|&(table, _)| table < at);
                let near = &hosts[after.saturating_sub(1)..hosts.len().min(after + 1)];
                let nearest = near.iter().min_by_key(|(table, _)| table.abs_diff(at));
                match nearest.and_then(|(_, pass)| sum.passes.get_mut(*pass)) {
                    Some(pass) => pass.parts.add(name, time),
                    None => sum.analyses.add(&format!("{}: {name}", host.name()), time),
                }
            }
        }
    }
}
