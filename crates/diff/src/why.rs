//! Says in short words why a part of the machine code changed. All of it follows from the counts.

use std::collections::BTreeSet;
use std::sync::Arc;

use llheat_analysis::LoopRow;
use llheat_analysis::calls::remarks::{Outcome, Refusals};
use llheat_analysis::optimised::{Optimised, Unroll};
use llheat_analysis::parts::{Part, Survey};
use llheat_model::machine::Mix;
use llheat_model::names::short;
use llheat_model::text::{fit, number, rounded_change};
use rustc_hash::FxHashMap;

/// A smaller share of a row's change explains nothing.
const NOTABLE: f64 = 0.1;
const LEAST_VECTOR_CHANGE: f64 = 0.05;
const MOST_CALLEES: usize = 2;
const MOST_MNEMONICS: usize = 3;
const LONGEST_REMARK: usize = 120;

/// One side of a row.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// `None` if nothing of it ran.
    pub part: Option<&'a Part>,
    pub survey: &'a Survey<'a>,
    pub refusals: &'a Refusals,
}

impl Side<'_> {
    fn count(&self, count: impl Fn(&Part) -> Option<u128>) -> i128 {
        self.part.and_then(count).unwrap_or(0) as i128
    }
}

pub fn reasons(sides: [Side; 2]) -> Vec<String> {
    let change =
        |count: &dyn Fn(&Part) -> Option<u128>| sides[1].count(count) - sides[0].count(count);
    let size = change(&|part| Some(part.instructions)).abs() as f64;
    let is_notable = |change: i128| change != 0 && change.abs() as f64 >= NOTABLE * size;
    let (mut reasons, mut remarks) = (Vec::new(), Vec::new());
    if let [Some(old), Some(new)] = sides.map(|side| side.part.filter(|part| part.is_loop)) {
        of_loop([old, new].map(|part| part.row.as_ref()), &mut reasons, &mut remarks);
    }
    of_inlining(sides, size, &mut reasons, &mut remarks);
    let is_explained = !reasons.is_empty();

    // Work that moves into a library is not counted, and would look like a gain.
    let is_outside = |name: &str| sides.iter().all(|side| side.survey.entries(name).is_none());
    let calls = changes(sides.map(|side| side.part.map(|part| &part.calls)));
    let outside = calls
        .into_iter()
        .find(|&(callee, more)| is_outside(callee) && more.abs() as f64 * 1000.0 >= size);
    if let Some(missing) = sides.iter().position(|side| side.part.is_none()) {
        reasons.extend(
            (!is_explained).then(|| ["did not run before", "no longer runs"][missing].into()),
        );
    } else {
        if let Some((callee, more)) = outside {
            let (more, callee) = (rounded_change(more), short(callee));
            reasons.push(format!("{more} calls of `{callee}`, which is not counted"));
        }
        for (at, name) in Mix::NAMES
            .into_iter()
            .enumerate()
            .filter(|(_, name)| ["spills", "reloads"].contains(name))
        {
            let more = change(&|part| Some(part.mix.0[at]));
            reasons.extend(is_notable(more).then(|| format!("{} {name}", rounded_change(more))));
        }
        if !is_explained {
            reasons.extend(of_runs(sides));
            let mut mnemonics = changes(sides.map(|side| side.part.map(|part| &part.mnemonics)));
            // A gain does not explain a loss, so those that went the row's way come first.
            let way = mnemonics.iter().map(|it| it.1).sum::<i128>().signum();
            mnemonics.sort_by_key(|&(_, more)| (!is_notable(more), more.signum() == -way));
            let notable = mnemonics.into_iter().take(MOST_MNEMONICS).filter(|it| is_notable(it.1));
            reasons.extend(
                notable.map(|(mnemonic, more)| format!("{} {mnemonic}", rounded_change(more))),
            );
        }
    }
    if let Some(&(is_new, remark)) = remarks.first() {
        let speaker = if is_new { "LLVM" } else { "LLVM said before" };
        reasons.push(format!("{speaker}: {}", fit(remark, LONGEST_REMARK)));
    }
    reasons
}

/// The keys whose counts differ, with the largest change first.
fn changes<K: AsRef<str> + std::borrow::Borrow<str> + std::hash::Hash + Eq>(
    sides: [Option<&FxHashMap<K, u128>>; 2],
) -> Vec<(&str, i128)> {
    let keys: BTreeSet<&str> =
        sides.iter().flatten().flat_map(|side| side.keys()).map(AsRef::as_ref).collect();
    let count = |side: usize, key| {
        sides[side].and_then(|side| side.get(key)).map_or(0, |&count| count as i128)
    };
    let mut changes =
        Vec::from_iter(keys.into_iter().map(|key| (key, count(1, key) - count(0, key))));
    changes.retain(|&(_, change)| change != 0);
    changes.sort_by_key(|&(_, change)| -change.abs());
    changes
}

fn of_loop<'a>(
    rows: [Option<&'a LoopRow>; 2],
    reasons: &mut Vec<String>,
    remarks: &mut Vec<(bool, &'a str)>,
) {
    let has_run =
        |row: &&LoopRow| row.counts.as_ref().is_some_and(|counts| counts.header_count > 0);
    let rows = rows.map(|row| row.filter(has_run));
    let [Some(old), Some(new)] = rows else {
        let words = rows.map(|row| if row.is_some() { "a loop" } else { "straight-line code" });
        return reasons
            .extend((words[0] != words[1]).then(|| format!("{} → {}", words[0], words[1])));
    };
    let shares =
        [old, new].map(|row| row.machine.as_ref().and_then(|machine| machine.vector_share()));
    let [before, after]: [Optimised; 2] = [old, new].map(LoopRow::optimised);
    let is_vector = [before, after].map(|side| side.vector_width > Some(1));
    if let [Some(old_share), Some(new_share)] = shares
        && (old_share - new_share).abs() >= LEAST_VECTOR_CHANGE
    {
        reasons.push(format!("vector share {:.0}% → {:.0}%", old_share * 100.0, new_share * 100.0));
        let decision = if new_share < old_share { new } else { old }
            .remarks
            .as_ref()
            .and_then(|it| it.decision.as_ref());
        remarks.extend(
            decision
                .filter(|it| it.outcome != Outcome::Yes)
                .and_then(|it| Some((new_share < old_share, it.reason.as_deref()?))),
        );
    }
    if shares.contains(&None)
        && is_vector[0] != is_vector[1]
        && [before, after].iter().all(|it| it.vector_width.is_some())
    {
        reasons.push(
            if is_vector[0] { "vectorised → not" } else { "not vectorised → vectorised" }.into(),
        );
    }
    let differing =
        |old: Option<u32>, new: Option<u32>| old.zip(new).filter(|(old, new)| old != new);
    let count = |side: Optimised| match side.unroll? {
        Unroll::By(count) => Some(count),
        Unroll::Full => None,
    };
    let mut factor = |name: &str, pair: Option<(u32, u32)>| {
        reasons.extend(pair.map(|pair| match pair {
            (1, new) => format!("not {name} → by {new}"),
            (old, 1) => format!("{name} by {old} → not"),
            (old, new) => format!("{name} by {old} → {new}"),
        }));
    };
    if is_vector[0] == is_vector[1] {
        factor("interleaved", differing(before.interleave, after.interleave));
    }
    // The scalar copy of a vector loop hardly runs.
    if shares.iter().all(|share| share.is_none_or(|share| share < 0.5)) {
        factor("unrolled", differing(count(before), count(after)));
    }
    let widths =
        differing(before.vector_width, after.vector_width).filter(|_| is_vector == [true; 2]);
    reasons.extend(widths.map(|(old, new)| format!("width {old} → {new}")));
    match (before.slp, after.slp) {
        _ if is_vector[0] != is_vector[1] => {}
        (Some(true), Some(false)) => reasons.push("SLP vector code → none".into()),
        (Some(false), Some(true)) => reasons.push("no vector code → SLP".into()),
        _ => {}
    }
}

fn of_inlining<'a>(
    sides: [Side<'a>; 2],
    size: f64,
    reasons: &mut Vec<String>,
    remarks: &mut Vec<(bool, &'a str)>,
) {
    let Some(part) = sides[1].part.or(sides[0].part) else { return };
    let mut add = |name: &str, more_calls: i128, is_whole: bool| {
        let (name_shown, calling) = (short(name), sides[usize::from(more_calls > 0)]);
        reasons.push(match (more_calls > 0, is_whole) {
            (true, true) => format!("`{name_shown}` is no longer inlined"),
            (false, true) => format!("`{name_shown}` is now inlined"),
            (true, false) => {
                format!("`{name_shown}` is inlined less: {} calls", rounded_change(more_calls))
            }
            (false, false) => {
                format!("`{name_shown}` is inlined more: {} calls", rounded_change(more_calls))
            }
        });
        remarks.extend(
            calling.refusals.reason(name, &part.site.symbol).map(|reason| (more_calls > 0, reason)),
        );
    };
    let name = &part.site.function;
    let more = sides.map(|side| side.survey.entries(name).unwrap_or(0) as i128);
    let more = more[1] - more[0];
    // A call costs at least itself and a return, and seldom a hundred instructions.
    let is_notable = |more: i128| more != 0 && more.abs() as f64 * 100.0 >= size;
    let [inlining, calling] = if more > 0 { sides } else { [sides[1], sides[0]] };
    // A small function may fold away, so that neither an inlined instruction nor its own copy is left.
    let has_vanished =
        |side: Side, name: &str| part.has_same_source && side.survey.entries(name).is_none();
    if !part.is_loop
        && is_notable(more)
        && (inlining.survey.has_inlined(name) || has_vanished(inlining, name))
    {
        add(name, more, !calling.survey.has_inlined(name));
    }
    let inlined = |side: Side, callee: &str| side.count(|part| part.inlined.get(callee).copied());
    let calls = changes::<Arc<str>>(sides.map(|side| side.part.map(|part| &part.calls)));
    let moved = calls.into_iter().filter(|&(callee, more)| {
        is_notable(more)
            && callee != &**name
            && ((inlined(sides[0], callee) - inlined(sides[1], callee)) * more.signum() > 0
                || (sides.iter().all(|side| side.part.is_some())
                    && has_vanished(sides[usize::from(more < 0)], callee)
                    && !has_vanished(sides[usize::from(more > 0)], callee)))
    });
    for (callee, more) in moved.take(MOST_CALLEES) {
        add(callee, more, inlined(sides[usize::from(more > 0)], callee) == 0);
    }
}

/// Peeling and rotation change a loop's counts a little, so only a clear change is named.
fn of_runs(sides: [Side; 2]) -> Option<String> {
    let [old, new] = sides.map(|side| {
        let part = side.part?;
        match &part.row {
            Some(row) => Some(("iterations", row.counts.as_ref()?.iterations?.into())),
            None => {
                Some(("calls", side.survey.entries(&part.site.function).filter(|_| !part.is_loop)?))
            }
        }
    });
    let ((name, old), (_, new)): ((&str, u128), (&str, u128)) = old.zip(new)?;
    (old.abs_diff(new) as f64 > NOTABLE * old as f64)
        .then(|| format!("{name} {} → {}", number(old), number(new)))
}
