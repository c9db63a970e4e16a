//! Reads integers from a stream of bits, lowest bit first.

use super::error::BitOffset;

/// Past the end it reads zeros. That ends every loop here, so that the caller need only check the
/// position once for each record.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub bytes: &'a [u8],
    pub at: BitOffset,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], byte: usize) -> Self {
        Self { bytes, at: BitOffset(byte as u64 * 8) }
    }

    pub fn end(&self) -> BitOffset {
        BitOffset(self.bytes.len() as u64 * 8)
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn window(&self) -> u64 {
        let rest = self.bytes.get(self.at.byte()..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => last_word(rest),
        };
        word >> (self.at.0 % 8)
    }

    #[inline(always)]
    pub fn skip(&mut self, bits: u64) {
        self.at.0 += bits;
    }

    /// To the next 32-bit word.
    pub fn align(&mut self) {
        self.at.0 = self.at.0.next_multiple_of(32);
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let value = self.window() & ((1 << width) - 1);
        self.skip(width.into());
        value
    }

    /// An integer in chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// Skips `count` integers in 6-bit chunks, the form of all unabbreviated operands. It looks at
    /// nine chunks at a time, and counts those that end an integer.
    #[inline(always)]
    pub fn skip_variable6(&mut self, mut count: u64) {
        const TOP_BITS: u64 = 0o40_40_40_40_40_40_40_40_40;
        while count > 0 {
            let mut ends = !self.window() & TOP_BITS;
            // The product sums the nine flags in the ninth chunk.
            let found = (ends >> 5).wrapping_mul(TOP_BITS >> 5) >> 48 & 63;
            if found >= count {
                (1..count).for_each(|_| ends &= ends - 1);
                return self.skip(u64::from(ends.trailing_zeros()) + 1);
            }
            count -= found;
            self.skip(54);
        }
    }
}

#[cold]
fn last_word(rest: &[u8]) -> u64 {
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_ends_where_reading_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            // Few set bits, so that no integer is longer than 64 bits.
            let bytes: Vec<u8> = (0..40).map(|_| random.u8(..) & random.u8(..)).collect();
            let mut read = Bits { bytes: &bytes, at: BitOffset(random.u64(..64)) };
            let mut skipped = read;
            let count = random.u64(..60);
            (0..count).for_each(|_| _ = read.variable(6));
            skipped.skip_variable6(count);
            assert_eq!(skipped.at, read.at);
        }
    }
}
