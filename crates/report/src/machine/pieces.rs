//! Encodes rows on all cores while the last ones are written, a batch at a time so that memory
//! does not grow.

use std::io::{self, Write};

use rayon::prelude::*;

/// Enough text to pass by the output's buffer, and little enough to stay in the cache.
pub const PIECE_ROWS: usize = 256;

pub fn batch_rows() -> usize {
    2 * rayon::current_num_threads() * PIECE_ROWS
}

pub fn in_pieces<'a, R: Sync>(
    rows: &'a [R],
    out: &mut dyn Write,
    encode: impl Fn(&'a [R], &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut write = |texts: &mut [Vec<u8>]| {
        texts.iter_mut().try_for_each(|text| out.write_all(text).map(|()| text.clear()))
    };
    let mut ready = vec![Vec::new(); batch_rows() / PIECE_ROWS];
    let mut next = ready.clone();
    for batch in rows.chunks(batch_rows()) {
        let mut encoded = Ok(());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let pieces = batch.par_chunks(PIECE_ROWS).zip(&mut next);
                encoded = pieces.try_for_each(|(piece, text)| encode(piece, text));
            });
            write(&mut ready)
        })?;
        encoded?;
        std::mem::swap(&mut ready, &mut next);
    }
    write(&mut ready)
}
