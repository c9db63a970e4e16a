//! Little-endian fields, taken from the front of a slice. `None` means that it ran out.

#[derive(Clone, Copy, Default)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: u64) -> Option<Self> {
        self.0.split_off(..usize::try_from(count).ok()?).map(Self)
    }

    pub fn take_words(&mut self, count: u64) -> Option<Self> {
        self.take(count.checked_mul(8)?)
    }

    pub fn at(mut self, offset: u64) -> Option<Self> {
        self.take(offset).map(|_| self)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N as u64)?.0.try_into().ok()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn word(self, index: u64) -> Option<u64> {
        self.at(index.checked_mul(8)?)?.u64()
    }

    pub fn words(self) -> impl Iterator<Item = u64> + use<'a> {
        self.0.as_chunks().0.iter().copied().map(u64::from_le_bytes)
    }

    pub fn until_nul(self) -> &'a [u8] {
        &self.0[..memchr::memchr(0, self.0).unwrap_or(self.0.len())]
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.until_nul()).into()
    }

    /// A string of the header, which follows its length.
    pub fn counted_text(&mut self) -> Option<String> {
        let length = self.u32()?;
        Some(self.take(length.into())?.text())
    }
}
