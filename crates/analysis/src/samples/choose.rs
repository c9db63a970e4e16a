//! Finds the function that the user means.

use std::cmp::Reverse;

use llheat_binary::LinkAddress;
use llheat_binary::annotation::{Heat, Name, Surroundings};
use llheat_model::filter::{Match, Pattern};
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::names::{goes_by, simplify};

use super::functions::{HotFunction, SYMFS_HELP, Sampled};
use super::lookup::Lookup;

/// How many other functions a message names.
const LISTED: usize = 3;

type Test<'a> = &'a dyn Fn(&Name) -> bool;

enum Found<'a> {
    /// At least one, hottest first.
    Functions(Vec<&'a HotFunction>),
    InlinedIn(&'a HotFunction, Heat),
}

pub fn function<'a>(
    sampled: &'a Sampled,
    wanted: Option<&str>,
    lookup: &mut Lookup,
    diagnostics: &mut Diagnostics,
) -> Result<&'a HotFunction, Diagnostic> {
    let Some(wanted) = wanted else { return hottest(sampled, diagnostics) };
    let matches = match find(sampled, wanted, lookup) {
        Some(Found::Functions(matches)) => matches,
        Some(Found::InlinedIn(host, heat)) => {
            let (name, share) = (&lookup.function(host).short, sampled.percent(heat));
            diagnostics.warn(format!(
                "{wanted} was inlined; this is {name}, where it has {share} of the profile"
            ));
            vec![host]
        }
        None => return Err(no_match(sampled, wanted, lookup)),
    };
    if matches.len() > 1 {
        let others = list(sampled, matches[1..].iter().copied(), lookup);
        diagnostics
            .warn(format!("this is the hottest match for {wanted}; the others are {others}"));
    }
    Ok(matches[0])
}

fn find<'a>(sampled: &'a Sampled, wanted: &str, lookup: &mut Lookup) -> Option<Found<'a>> {
    let functions = |test: &mut dyn FnMut(&HotFunction) -> bool| {
        let matches: Vec<_> = sampled.functions.iter().filter(|hot| test(hot)).collect();
        (!matches.is_empty()).then_some(Found::Functions(matches))
    };
    if let Some(address) =
        wanted.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
    {
        return functions(&mut |hot| hot.addresses.contains(&LinkAddress(address)));
    }
    let pattern = Pattern::new(wanted);
    let closeness = |name: &Name| {
        // `tree` shows a pass's model by the name of the pass.
        let (in_tree, _) = simplify(&name.full);
        if goes_by(&in_tree, wanted) { Some(Match::Whole) } else { pattern.test(spellings(name)) }
    };
    let is_whole = |name: &Name| closeness(name) == Some(Match::Whole);

    // Demangling all of a compiler takes longer than the rest, and most symbols spell their name out.
    let word =
        wanted.split(['(', '<']).next().and_then(|name| name.rsplit("::").next()).unwrap_or(wanted);
    let has_word =
        |hot: &HotFunction| hot.function().symbol.is_some_and(|symbol| symbol.contains(word));
    functions(&mut |hot| has_word(hot) && is_whole(&lookup.function(hot))).or_else(|| {
        // A whole name wins, even an inlined one, so that `hash` does not bring `rehash`.
        [Match::Whole, Match::Part, Match::OtherCase].into_iter().find_map(|wanted| {
            let test: Test = &|name| closeness(name) == Some(wanted);
            functions(&mut |hot| test(&lookup.function(hot)))
                .or_else(|| hottest_host(sampled, test, lookup))
        })
    })
}

fn no_match(sampled: &Sampled, wanted: &str, lookup: &mut Lookup) -> Diagnostic {
    let help = match sampled.functions.is_empty() {
        true => SYMFS_HELP.into(),
        false => format!("the hottest are {}", list(sampled, sampled.functions.iter(), lookup)),
    };
    Diagnostic::error(format!("no function that has samples matches {wanted}"), help)
}

/// Showing the best of the rest would mislead where the hottest may be in a file that is gone.
fn hottest<'a>(
    sampled: &'a Sampled,
    diagnostics: &mut Diagnostics,
) -> Result<&'a HotFunction, Diagnostic> {
    let first = sampled.functions.first();
    let is_hotter = |heat: Heat| heat.period > first.map_or(0, |first| first.heat.period);
    if sampled.unusable.first().is_some_and(|&(_, heat)| is_hotter(heat)) {
        return Err(Diagnostic::error(
            "the hottest function may be in a binary that cannot be used",
            SYMFS_HELP,
        ));
    }
    if is_hotter(sampled.in_kernel) {
        let share = sampled.percent(sampled.in_kernel);
        diagnostics
            .warn(format!("{share} of the samples are in the kernel, which is not annotated"));
    }
    first.ok_or_else(|| {
        let help = "`llheat tree --flat` shows where they are";
        Diagnostic::error("no sample is in a function of a program or library", help)
    })
}

fn spellings(name: &Name) -> impl Iterator<Item = &str> {
    name.symbol.iter().chain([&name.full, &name.short]).map(String::as_str)
}

/// The function in which inlined code that passes the test has the most samples.
fn hottest_host<'a>(sampled: &'a Sampled, test: Test, lookup: &mut Lookup) -> Option<Found<'a>> {
    let heat_inlined = |hot: &'a HotFunction| {
        let inside = hot.samples.iter().filter(|&&(address, _)| {
            let frames = hot.binary.frames(address);
            frames
                .iter()
                .rev()
                .skip(1)
                .filter_map(|frame| frame.symbol)
                .any(|symbol| test(&lookup.name(symbol)))
        });
        (hot, inside.map(|&(_, heat)| heat).sum::<Heat>())
    };
    let hosts = sampled.functions.iter().map(heat_inlined).filter(|(_, heat)| heat.samples > 0);
    hosts
        .min_by_key(|(_, heat)| Reverse(heat.period))
        .map(|(host, heat)| Found::InlinedIn(host, heat))
}

/// With addresses, by which the instances of a template can be asked for.
fn list<'a>(
    sampled: &Sampled,
    functions: impl ExactSizeIterator<Item = &'a HotFunction>,
    lookup: &mut Lookup,
) -> String {
    let more = functions.len().checked_sub(LISTED).filter(|&more| more > 0);
    let listed = functions.take(LISTED).map(|hot| {
        let (name, share) = (lookup.function(hot), sampled.percent(hot.heat));
        format!("{} ({share}, {})", name.short, hot.addresses.start)
    });
    listed.chain(more.map(|more| format!("and {more} more"))).collect::<Vec<_>>().join(", ")
}
