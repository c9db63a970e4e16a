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
    let is_for_people = writer.format.is_for_people();
    let filled = views.iter().filter(|view| is_for_people && !view.breakdown.rows.is_empty());
    filled.flat_map(ViewReport::sheets).try_for_each(|sheet| writer.sheet(sheet))
}
