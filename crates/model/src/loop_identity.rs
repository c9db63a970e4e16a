//! Which loop of the source a count, a remark or a time belongs to.

use std::hash::Hash;
use std::sync::Arc;

use crate::Site;

/// One loop as its author wrote it. All that is known of it hangs on this, whatever it came from.
#[derive(Clone, Debug)]
pub struct LoopIdentity {
    /// The position of its `for`, `while` or `do`, in the function that it was written in.
    pub site: Site,
    /// Tells apart the loops of one function that have one position, as those of a macro do.
    pub ordinal: usize,
    /// The library's function that it is in, if its site is the user's line that it runs for.
    pub within: Option<Arc<str>>,
}

impl LoopIdentity {
    /// The same for all copies of the loop: inlined ones, and those in other instances of a template.
    pub fn key(&self) -> impl Hash + Eq + use<> {
        let Site { program, symbol, file, line, column, .. } = self.site.clone();
        // Without a position, only its function tells it from another.
        let unplaced = line.is_none().then_some(symbol);
        (program, file, line, column, self.ordinal, unplaced, self.within.clone())
    }
}
