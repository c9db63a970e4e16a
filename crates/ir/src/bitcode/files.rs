//! Brings the source files into one sorted list.
//!
//! A file that only one function names is stored with that function, so the list is not known
//! before all have been read.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{FileId, Frame, Function, SourceFile, Subprogram};

/// Each function comes with its own files. Its ids count through `shared` and then those.
pub(super) fn merge(
    shared: &[SourceFile],
    functions: &mut [(Function, Vec<SourceFile>)],
) -> Vec<SourceFile> {
    let mut all: Vec<_> = shared.iter().chain(functions.iter().flat_map(|(_, own)| own)).collect();
    all.sort_unstable_by(|a, b| a.order(b));
    all.dedup_by(|a, b| a.place() == b.place());
    let all: Vec<SourceFile> = all.into_iter().cloned().collect();
    if all.is_empty() {
        return all;
    }

    let ids = |files: &[SourceFile]| -> Vec<FileId> {
        files
            .iter()
            .map(|file| FileId(all.partition_point(|other| other.place() < file.place()) as u32))
            .collect()
    };
    let shared = ids(shared);
    functions.par_iter_mut().for_each(|(function, own)| {
        let own = ids(own);
        renumber(function, |FileId(id)| match (id as usize).checked_sub(shared.len()) {
            Some(index) => own[index],
            None => shared[id as usize],
        });
    });
    all
}

fn renumber(function: &mut Function, new: impl Fn(FileId) -> FileId) {
    function.position.iter_mut().for_each(|position| position.file = new(position.file));
    let mut renumbered = FxHashMap::default();
    for Frame { subprogram, call, .. } in &mut function.frames {
        call.iter_mut().for_each(|place| place.file = new(place.file));
        // The old one stays in the map, so that its address is not used again.
        let (_, shared) = renumbered.entry(Arc::as_ptr(subprogram)).or_insert_with(|| {
            let mut copy = Subprogram::clone(subprogram);
            copy.position.iter_mut().for_each(|place| place.file = new(place.file));
            (subprogram.clone(), Arc::new(copy))
        });
        *subprogram = shared.clone();
    }
    for block in &mut function.blocks {
        let terminator = &mut block.terminator;
        let own = [&mut block.position, &mut terminator.position, &mut terminator.loop_start];
        let calls = block.calls.iter_mut().map(|call| &mut call.position);
        own.into_iter().chain(calls).flatten().for_each(|place| place.file = new(place.file));
        block.lines.iter_mut().for_each(|(file, _)| *file = new(*file));
        block.lines.sort_unstable();
        block.lines.dedup();
    }
}
