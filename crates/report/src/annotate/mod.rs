//! How a function's instructions are shown.

mod arrows;
mod columns;
mod listing;
mod places;

use std::io;

use llheat_binary::annotation::{Annotation, Heat, Level, Row};
use llheat_model::{file_name, text};
use llheat_table::{Sheet, Writer};
pub use places::{inline_chain, instruction, position};

/// What each row stands for, and which rows there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// For people the hot regions, hottest first; for programs all instructions.
    Regions,
    /// All instructions, by address.
    Whole,
    /// The instructions that have samples, hottest first.
    Hottest,
    Lines(Level),
}

pub struct Report<'a> {
    pub annotation: &'a Annotation,
    pub event: &'a str,
    pub view: View,
    /// How many regions, instructions or lines to show.
    pub top: Option<usize>,
}

impl Report<'_> {
    pub fn write(&self, writer: &mut Writer) -> io::Result<()> {
        let (annotation, beside) =
            (self.annotation, || columns::beside(self.annotation, self.event));
        let is_filtered = !writer.query.conditions.is_empty();
        if let View::Lines(level) = self.view {
            let all = annotation.lines(level);
            let (columns, mut lines) = (columns::lines(annotation), Vec::from_iter(&all));
            writer.filter(&columns, &mut lines)?;
            lines.truncate(self.limit());
            let caption = match level {
                Level::Innermost => {
                    "Shares are of this function; inlined code counts at its own line."
                }
                Level::CallSite => "Shares are of this function; inlined code counts at its call.",
            };
            let rest = self.rest(lines.iter().map(|line| line.heat), all.len(), "more lines");
            let rest = rest.filter(|_| !is_filtered);
            return writer.table("annotate-lines", &columns, &lines, beside, |writer| {
                writer.sheet(Sheet { rest, ..columns.sheet(&lines).titled(self.title(), caption) })
            });
        }
        let columns = columns::instructions(annotation);
        let mut by_heat =
            Vec::from_iter(annotation.rows_by_heat().into_iter().map(|row| &annotation.rows[row]));
        writer.filter(&columns, &mut by_heat)?;
        let rows = self.rows(by_heat);
        writer.table("annotate", &columns, &rows, beside, |writer| {
            if self.view != View::Hottest && !is_filtered {
                let regions = (self.view == View::Regions).then(|| self.limit());
                return listing::write(annotation, &self.title(), regions, writer);
            }
            let sampled = annotation.rows.iter().filter(|row| row.heat.samples > 0).count();
            let rest = self
                .rest(rows.iter().map(|row| row.heat), sampled, "more instructions")
                .filter(|_| !is_filtered);
            writer.sheet(Sheet {
                rest,
                ..columns.sheet(&rows).titled(self.title(), "Shares are of this function.")
            })
        })
    }

    /// One line for those of `all` rows that are not `shown`.
    fn rest(
        &self,
        shown: impl ExactSizeIterator<Item = Heat>,
        all: usize,
        more: &str,
    ) -> Option<String> {
        let count = all.checked_sub(shown.len()).filter(|&count| count > 0)?;
        let left = text::percent(1.0 - self.annotation.share(shown.sum()));
        Some(format!("and {}, with {left}", text::counted(count, more)))
    }

    fn limit(&self) -> usize {
        self.top.unwrap_or(usize::MAX)
    }

    /// The instructions of a flat list. Where `top` cuts it, the hottest stay.
    fn rows<'r>(&self, mut by_heat: Vec<&'r Row>) -> Vec<&'r Row> {
        by_heat.truncate(self.limit());
        match self.view {
            View::Hottest => by_heat.retain(|row| row.heat.samples > 0),
            View::Regions if self.top.is_some() => {}
            _ => by_heat.sort_unstable_by_key(|row| row.address),
        }
        by_heat
    }

    fn title(&self) -> String {
        let Annotation { name, binary, heat, profile, .. } = self.annotation;
        if self.annotation.is_counted {
            let (count, share) =
                (text::number(heat.samples), text::percent(heat.share_of(*profile)));
            return format!(
                "{} in {}: {count} machine instructions ran, {share} of all",
                name.short,
                binary.display()
            );
        }
        format!(
            "{} in {}: {} of {}, {}",
            name.short,
            file_name(&binary.to_string_lossy()),
            text::percent(heat.share_of(*profile)),
            self.event,
            text::counted(heat.samples as usize, "samples"),
        )
    }
}
