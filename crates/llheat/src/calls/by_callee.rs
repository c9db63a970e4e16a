//! `llheat calls --by callee`.

use std::cmp::Reverse;

use llheat_analysis::calls::{self, CalleeRow};
use llheat_analysis::thresholds::Policy;
use llheat_ir::Detail;
use llheat_report::calls::{callee_sheet, hint_line};

use super::Calls;
use super::order::CallKey;
use super::policy::Judged;
use crate::arguments::{Selection, Table};
use crate::failure::{Failure, Status};
use crate::found::Found;

pub fn run(arguments: &Calls, policy: Policy) -> Result<Status, Failure> {
    let Calls { inputs, table: Table { format, selection }, choice, .. } = arguments;
    refuse_flags_for_sites(arguments)?;
    let shares = arguments.hints.shares();
    let mut judged = Judged::default();
    let found = Found::read(inputs, Detail::Calls, selection, |program| {
        let calls = calls::calls(program, policy);
        judged.add(program, calls.thresholds);
        calls::callee_rows(program, calls.rows, policy, shares)
    });
    let Some(mut found) = found else { return Ok(Status::FAILED) };
    let callees = Selection { function: choice.callee.clone(), ..super::remarks::EVERYTHING };
    found.warnings.extend(crate::selection::filter(&mut found.rows, &callees));
    judged.tell(&mut found, selection);
    found.head.push(hint_line(shares));

    // The callees with misjudged sites are what this view is for.
    let rank = |row: &CalleeRow| {
        Reverse((row.misjudged().next().is_some(), row.function.entries, row.calls.len()))
    };
    found.rows.sort_by(|a, b| a.function.site.order().cmp(&b.function.site.order()));
    match choice.sort {
        CallKey::Source => {}
        CallKey::Caller | CallKey::Callee => {
            found.rows.sort_by_cached_key(|row| row.function.site.function.clone())
        }
        _ => found.rows.sort_by_cached_key(rank),
    }
    super::print(found, *format, selection.top, |found, view| {
        vec![callee_sheet(&found.rows, &found.head, view)]
    })
}

fn refuse_flags_for_sites(Calls { remarks, replay, choice, .. }: &Calls) -> Result<(), Failure> {
    let flags = [
        ("--remarks", !remarks.is_empty()),
        ("--emit-replay", replay.emit_replay.is_some()),
        ("--hotness", !choice.hotness.is_empty()),
        ("--advice", !choice.advice.is_empty()),
        (
            "this --sort key",
            matches!(choice.sort, CallKey::Frequency | CallKey::Size | CallKey::Advice),
        ),
    ];
    match flags.into_iter().find(|&(_, is_given)| is_given) {
        Some((flag, _)) => Err(Failure::usage(
            format!("{flag} is about single call sites"),
            "leave out --by callee",
        )),
        None => Ok(()),
    }
}
