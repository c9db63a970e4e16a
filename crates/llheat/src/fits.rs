//! Prints how much of its profile applied to each program.

use llheat_model::MatchStats;
use llheat_report::fits;

use crate::arguments::Format;
use crate::failure::Failure;
use crate::output;

pub fn print(
    account: &[(String, MatchStats)],
    format: Format,
    warnings: &[String],
) -> Result<(), Failure> {
    output::to_stdout(format == Format::Table, |out| {
        fits::write(account, format.into(), output::terminal_width(), warnings, out)
    })
}
