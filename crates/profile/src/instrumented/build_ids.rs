//! The list of the binaries that a profile is of, which raw and indexed files hold alike.

use std::collections::BTreeSet;

use crate::Error;
use crate::bytes::{Cursor, Put};

pub fn read(mut section: Cursor, ids: &mut BTreeSet<Vec<u8>>) -> Result<(), Error> {
    while !section.is_empty() {
        let length = section.u64()?;
        let id = section.items(length, 1, "bytes of a build id")?.rest();
        ids.extend((!id.is_empty()).then(|| id.to_vec()));
        // The first runtimes to write ids did not pad them.
        if !section.is_empty() {
            section.pad(id.len())?;
        }
    }
    Ok(())
}

pub fn write(ids: &BTreeSet<Vec<u8>>) -> Vec<u8> {
    let mut section = Vec::new();
    for id in ids {
        section.put_u64(id.len() as u64);
        section.extend(id);
        section.pad_from(0);
    }
    section
}
