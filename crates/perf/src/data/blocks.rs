//! Holds input in blocks that its records share, so that none is copied while it waits for its turn.
//!
//! Mapping the file would spare the one copy that is left, but a file that is cut or recorded anew
//! meanwhile would then kill the process.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::{Deref, Range};
use std::rc::Rc;

/// Small enough to stay in the processor's cache, and twice the largest record.
const BLOCK_BYTES: usize = 128 << 10;

/// Takes blocks back, since fresh memory costs more than reading into it.
#[derive(Default)]
pub struct Pool {
    spare: RefCell<Vec<Box<[u8]>>>,
    lent: Cell<usize>,
}

impl Pool {
    pub fn lent_bytes(&self) -> usize {
        self.lent.get() * BLOCK_BYTES
    }

    fn lend(self: &Rc<Self>) -> Block {
        self.lent.update(|count| count + 1);
        let bytes = self.spare.borrow_mut().pop().unwrap_or_else(|| vec![0; BLOCK_BYTES].into());
        Block { bytes, pool: self.clone() }
    }
}

struct Block {
    bytes: Box<[u8]>,
    pool: Rc<Pool>,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.pool.lent.update(|count| count - 1);
        self.pool.spare.borrow_mut().push(std::mem::take(&mut self.bytes));
    }
}

/// Some bytes of a block, which they keep from being used again.
pub struct Piece {
    block: Rc<Block>,
    range: Range<usize>,
}

impl Piece {
    pub fn empty(pool: &Rc<Pool>) -> Self {
        Self { block: Rc::new(pool.lend()), range: 0..0 }
    }

    /// Takes up to `count` bytes off its front.
    pub fn take(&mut self, count: usize) -> Self {
        let start = self.range.start;
        self.range.start += count.min(self.range.len());
        Self { block: self.block.clone(), range: start..self.range.start }
    }

    /// Moves it to the start of a block of its own, and appends as many bytes as `read` says it wrote.
    pub fn refill(
        &mut self,
        read: impl FnOnce(&mut [u8]) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let (old, kept) = (self.range.clone(), self.range.len());
        let added = if let Some(block) = Rc::get_mut(&mut self.block) {
            block.bytes.copy_within(old, 0);
            self.range = 0..kept;
            read(&mut block.bytes[kept..])?
        } else {
            let mut block = self.block.pool.lend();
            block.bytes[..kept].copy_from_slice(self);
            let added = read(&mut block.bytes[kept..])?;
            self.block = Rc::new(block);
            added
        };
        self.range = 0..kept + added;
        Ok(added)
    }
}

impl Deref for Piece {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.block.bytes[self.range.clone()]
    }
}
