//! What the page leaves out, and why.

use llheat_model::text;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::limits::TABLE_ROWS;
use crate::values::Text;

/// The view that a note belongs to, or the inputs as a whole.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    /// An input that could not be read.
    Error,
    Warning,
    Loops,
    Functions,
    Calls,
    Source,
    Graph,
    Passes,
    Files,
    /// Functions that were compiled, not run.
    Compiled,
    Headers,
    Templates,
    Programs,
    Flame,
    Samples,
    Assembly,
    Changes,
}

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Notes {
    list: Vec<Note>,
    #[serde(skip)]
    seen: FxHashSet<Text>,
}

#[derive(Serialize)]
struct Note {
    topic: Topic,
    text: Text,
}

impl Notes {
    /// Two readers of one input may say the same, which is kept once.
    pub fn add(&mut self, topic: Topic, text: impl AsRef<str>) {
        let text = Text::from(text);
        if self.seen.insert(text.clone()) {
            self.list.push(Note { topic, text });
        }
    }

    /// Cuts `rows`, which come with the most telling first, to what a table holds.
    pub(crate) fn cut<R>(&mut self, topic: Topic, plural: &str, rows: &mut Vec<R>) {
        if rows.len() > TABLE_ROWS {
            let rest = text::counted(rows.len() - TABLE_ROWS, plural);
            let most = text::number(TABLE_ROWS as u64);
            self.add(topic, format!("The last {rest} are left out: a table holds {most} rows."));
            rows.truncate(TABLE_ROWS);
        }
    }
}
