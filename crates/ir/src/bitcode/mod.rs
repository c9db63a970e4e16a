//! Reads the bitcode of LLVM 13 to 23 into the skeleton that its `llvm-dis` text would give.
//!
//! One pass over a module reads its tables and notes where each function's block lies. The
//! functions are then read in parallel. Blocks and records that we do not need are skipped, unless
//! they may define something: values and metadata are numbered by position, so a wrong guess would
//! shift every later reference.

mod abbreviation;
mod attachments;
mod attributes;
mod bits;
mod body;
mod codes;
mod cursor;
mod error;
mod files;
mod globals;
mod instruction;
pub(crate) mod limits;
mod metadata;
mod module;
mod names;
mod records;
mod streams;
mod types;
mod values;
mod vectors;

use rayon::prelude::*;

pub use error::{Error, ErrorKind};
pub use records::{PlainRecord, visit_records};
pub(crate) use streams::has_magic;

use crate::budget::Budget;
use crate::{Detail, Module};

/// Reads a file that holds exactly one module.
pub fn read(bytes: &[u8], detail: Detail) -> Result<Module, Error> {
    let found = streams::find_modules(bytes).into_iter().collect::<Result<Vec<_>, _>>()?;
    match &found[..] {
        [only] => module::read(only, detail, &Budget::for_file(bytes)),
        _ => {
            let message = format!("expected one module, found {}", found.len());
            Err(Error::new(ErrorKind::Unsupported, 0, message))
        }
    }
}

/// Reads every module, in order. The result is never empty.
pub(crate) fn read_all(
    bytes: &[u8],
    detail: Detail,
    budget: &Budget,
) -> Vec<Result<Module, Error>> {
    streams::find_modules(bytes)
        .into_par_iter()
        .map(|found| module::read(&found?, detail, budget))
        .collect()
}
