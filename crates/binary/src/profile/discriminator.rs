//! What LLVM packs into a line's discriminator.

use crate::Binary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A base, by which the profile tells the blocks of one line apart; then how many times
    /// unrolling or vectorising repeated the code; then a number for the copy.
    Packed,
    /// With `-enable-fs-discriminator`: a base in the low byte, and the back end's numbers above it.
    FlowSensitive,
    /// GCC's numbers and the indices of pseudo probes, which mean nothing in a profile of lines.
    Foreign,
}

impl Encoding {
    /// Of the code that LLVM compiled.
    pub fn of(binary: &Binary) -> Self {
        let has_marker = |names: crate::Section| {
            memchr::memmem::find(&names.bytes, b"__llvm_fs_discriminator__").is_some()
        };
        match () {
            () if binary.section(".pseudo_probe_desc").is_some() => Self::Foreign,
            () if binary.section(".strtab").is_some_and(has_marker) => Self::FlowSensitive,
            () => Self::Packed,
        }
    }

    pub fn base(self, discriminator: u32) -> u32 {
        match self {
            Self::Packed => llheat_ir::discriminator::base(discriminator),
            Self::FlowSensitive => discriminator & 0xff,
            Self::Foreign => 0,
        }
    }

    /// How many runs of the source one run of the instruction stands for.
    pub fn duplication(self, discriminator: u32) -> u32 {
        match self {
            Self::Packed => llheat_ir::discriminator::duplication(discriminator),
            Self::FlowSensitive | Self::Foreign => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::Packed;

    #[test]
    fn unpacks_short_and_long_numbers() {
        let unpack = |bits| (Packed.base(bits), Packed.duplication(bits));
        assert_eq!(
            [0, 2, 62, 0xc0, 0x11, 0x404, 0x181, 0x3ffe | 8 << 14].map(unpack),
            [(0, 1), (1, 1), (31, 1), (32, 1), (0, 4), (2, 4), (0, 32), (4095, 4)]
        );
    }
}
