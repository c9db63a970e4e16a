//! Says which functions were too much for an algorithm, and what became of their rows.

use llheat_flow::limits::{MAX_COPIES_PER_EDGE, MAX_IRREDUCIBLE_DEPTH, MAX_REPAIR_STEPS_PER_COUNT};
use llheat_ir::Name;
use llheat_model::text::first_and_more;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Nesting,
    Frequencies,
    Repair,
}

/// Returns one warning for each kind of limit. `met` pairs limits with the functions that met them.
pub fn warnings<'a>(met: impl Iterator<Item = &'a (Limit, Name)>) -> Vec<String> {
    let mut met = Vec::from_iter(met);
    met.sort_unstable();
    let warning = |same: &[&(Limit, Name)]| {
        let symbols = first_and_more(same.iter().map(|(_, symbol)| symbol));
        let place = format!("in {}", symbols.unwrap_or_default());
        match same[0].0 {
            Limit::Nesting => format!(
                "{place}, irreducible loops nest more than {MAX_IRREDUCIBLE_DEPTH} deep; the deeper ones \
                 have no rows, and their work goes to the loop around them"
            ),
            Limit::Frequencies => format!(
                "{place}, the control flow is too tangled to solve for frequencies in {MAX_COPIES_PER_EDGE} \
                 steps an edge; they are unknown, or inferred from the counts"
            ),
            Limit::Repair => format!(
                "{place}, no counts that add up were found in {MAX_REPAIR_STEPS_PER_COUNT} steps a count; \
                 the counts are inferred from the weights as they stand, and `check` may overstate the damage"
            ),
        }
    };
    met.chunk_by(|a, b| a.0 == b.0).map(warning).collect()
}
