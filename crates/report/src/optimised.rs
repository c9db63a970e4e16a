//! The columns that say what LLVM did with a loop.

use llheat_analysis::LoopRow;
use llheat_analysis::optimised::Unroll;
use llheat_table::{Column, Style, Value};

use crate::Options;

pub fn columns<'a>(options: Options) -> impl Iterator<Item = Column<'a, &'a LoopRow>> {
    // The copies of a machine loop say the same already.
    let is_shown = !options.machine;
    let factor = |key, place, title, factor: fn(&LoopRow) -> Option<u32>| {
        let cell = move |row: &LoopRow| {
            factor(row).filter(|&factor| factor > 1 && is_shown).map(|it| it.to_string())
        };
        Column::new(key, factor)
            .shown_as(place, title, Style::Number)
            .cell(move |row| cell(row).unwrap_or_default())
            .sorts()
    };
    let unroll = |row: &LoopRow| match row.optimised().unroll {
        Some(Unroll::By(count)) => Value::from(count),
        Some(Unroll::Full) => "full".into(),
        None => Value::Null,
    };
    let columns = [
        factor("vector_width", 50, "width", |row| row.optimised().vector_width)
            .labelled("Vector width"),
        factor("interleave", 52, "interleave", |row| row.optimised().interleave)
            .labelled("Interleave count"),
        Column::new("unroll", unroll).shown(54, Style::Number).labelled("Unrolled by").cell(
            move |row| match row.optimised().unroll.filter(|_| is_shown) {
                Some(Unroll::By(count @ 2..)) => count.to_string(),
                Some(Unroll::Full) => "full".into(),
                _ => String::new(),
            },
        ),
        Column::new("slp", |row: &LoopRow| row.optimised().slp)
            .shown(56, Style::Text)
            .cell(|row| if row.optimised().slp == Some(true) { "yes" } else { "" }.into()),
        Column::new("why", |row: &LoopRow| row.why_scalar().map(|why| why.to_string()))
            .labelled("Little vector code, since"),
    ];
    columns.into_iter().filter(move |_| options.remarks || options.machine)
}
