//! The columns of `check`, and its verdict.

use std::cmp::Ordering;

use llheat_analysis::CheckRow;
use llheat_model::text::{counted, fit};
use llheat_model::{Cause, Site};
use llheat_table::{Column, Columns, Style};

use crate::{Options, Row, site};

impl Row for CheckRow {
    const KIND: &'static str = "check";
    const PLURAL: &'static str = "unbalanced blocks";
    const CAPTION: &'static str =
        "What enters a block should leave it; a cause other than damage is legitimate.";

    fn columns<'a>(_: Options) -> Columns<'a, &'a Self> {
        let block = Column::new("block", |row: &Self| &*row.block).shown(60, Style::Text);
        Columns::new(site::names()).and([block]).and(site::position()).and([
            Column::order("source", Self::rank),
            Column::new("inflow", |row: &Self| row.inflow).shown_as(30, "in", Style::Number),
            Column::new("outflow", |row: &Self| row.outflow).shown_as(40, "out", Style::Number),
            Column::new("amount", |row: &Self| row.amount).shown(10, Style::Number).sorts(),
            Column::new("fraction", |row: &Self| row.fraction).shown(20, Style::Percent).sorts(),
            Column::new("cause", |row: &Self| row.cause.name()).shown(50, Style::Caveat).cell(
                |row| match &row.callee {
                    Some(callee) => format!("{} ({})", row.cause.name(), fit(callee, 30)),
                    None => row.cause.name().into(),
                },
            ),
            Column::new("callee", |row: &Self| row.callee.as_deref()),
            Column::new("legitimate", |row: &Self| !row.is_damage()),
        ])
    }

    fn site(&self) -> &Site {
        &self.site
    }

    fn rank(&self, other: &Self) -> Ordering {
        self.site.order().cmp(&other.site.order())
    }
}

/// A sound profile has rows too, which look like a fault until one knows their causes.
pub fn verdict(rows: &[&CheckRow]) -> Option<String> {
    let count = |cause: Cause| rows.iter().filter(|row| row.cause == cause).count();
    let damage = match count(Cause::Damage) {
        0 => "No damage.".into(),
        blocks => format!("Damage at {}.", counted(blocks, "blocks")),
    };
    let undecided = match count(Cause::NoWeights) {
        0 => String::new(),
        blocks => format!(
            " The compiler gave no weights to the branch of {}, so the way out is unknown there; nothing is lost.",
            counted(blocks, "blocks")
        ),
    };
    (!rows.is_empty()).then(|| damage + &undecided)
}
