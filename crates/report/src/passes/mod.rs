//! How compile times are shown.

mod table;
mod views;

use std::io;

use llheat_table::Writer;
use llheat_timing::View;
pub use table::{Line, PassReport, columns};
pub use views::ViewReport;

/// The keys that `--sort` takes for a view.
pub fn sort_keys(view: View) -> Vec<&'static str> {
    match view {
        View::Pass | View::Instance => table::columns(false).sort_keys(),
        _ => views::sort_keys(view),
    }
}

/// The passes, and then every view that has rows. In JSON the views stand beside the passes.
pub fn write_overview(
    passes: &PassReport,
    views: &[ViewReport],
    writer: &mut Writer,
) -> io::Result<()> {
    let beside = || views.iter().flat_map(ViewReport::lists).collect();
    passes.write_with(beside, writer)?;
    let filled = views
        .iter()
        .filter(|view| !view.breakdown.rows.is_empty() && writer.format.is_for_people());
    filled
        .flat_map(ViewReport::sheets)
        .collect::<Vec<_>>()
        .into_iter()
        .try_for_each(|sheet| writer.sheet(sheet))
}
