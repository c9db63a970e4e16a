//! The table of values: globals, the module's constants, and then a function's parameters,
//! constants and results.

use super::codes::ConstantCode;
use super::cursor::{ALL, BlockInfo, Record, Span, item};
use super::error::Result;
use super::types::{Shape, Types};

/// A place in the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ValueId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constant {
    /// By its place among the globals, also behind a `bitcast`.
    Global(usize),
    Assembly,
    Boolean(bool),
    /// Wider than one bit. Those that do not fit here are `Other`.
    Integer {
        value: i64,
        width: u32,
    },
    Other,
}

/// The module's values, or a function's on top of them.
#[derive(Default)]
pub(super) struct Values<'m> {
    outer: Option<&'m Values<'m>>,
    first: u64,
    shapes: Vec<Shape>,
    /// Stops at the last constant, so that results take little room.
    constants: Vec<Constant>,
}

const BITCAST: u64 = 11;

impl<'m> Values<'m> {
    pub fn inside(outer: &'m Values<'m>) -> Self {
        Self { outer: Some(outer), first: outer.next().0, ..Self::default() }
    }

    /// The number that the next value gets.
    #[inline]
    pub fn next(&self) -> ValueId {
        ValueId(self.first + self.shapes.len() as u64)
    }

    #[inline]
    pub fn push(&mut self, shape: Shape) {
        self.shapes.push(shape);
    }

    pub fn push_constant(&mut self, shape: Shape, constant: Constant) {
        self.constants.resize(self.shapes.len(), Constant::Other);
        self.constants.push(constant);
        self.shapes.push(shape);
    }

    #[inline]
    fn locate(&self, id: ValueId) -> (&Values<'m>, u64) {
        match self.outer {
            Some(outer) if id.0 < self.first => (outer, id.0),
            _ => (self, id.0 - self.first),
        }
    }

    /// `None` for a value that is not defined yet.
    #[inline]
    pub fn shape(&self, id: ValueId) -> Option<Shape> {
        let (table, index) = self.locate(id);
        item(&table.shapes, index).copied()
    }

    #[inline]
    pub fn constant(&self, id: ValueId) -> Constant {
        let (table, index) = self.locate(id);
        *item(&table.constants, index).unwrap_or(&Constant::Other)
    }

    /// Instructions count back from their own result, in 32 bits that wrap for a later value.
    #[inline]
    pub fn relative(&self, distance: u64) -> ValueId {
        ValueId((self.next().0 as u32).wrapping_sub(distance as u32).into())
    }

    pub fn read_constants(&mut self, block: Span, info: &BlockInfo, types: &Types) -> Result<()> {
        // Until the block names a type, it is `i32`.
        let (mut shape, mut width) = (Shape::Plain, Some(32));
        let wanted = |code| if code == ConstantCode::WIDE_INTEGER { ALL } else { 3 };
        block.records(info, wanted, |record| {
            if record.code == ConstantCode::SET_TYPE {
                let id = record.get(0)?;
                (shape, width) = (types.shape(id, record.at)?, types.integer_width(id));
            } else {
                self.push_constant(shape, self.read_constant(&record, width)?);
            }
            Ok(())
        })
    }

    /// `width` is that of the constant's type, if it is an integer.
    fn read_constant(&self, record: &Record<ConstantCode>, width: Option<u64>) -> Result<Constant> {
        // The globals come first in the table, and any other value there is a later constant.
        let global = |id| match self.constant(ValueId(id)) {
            Constant::Global(index) if index as u64 == id => Constant::Global(index),
            _ => Constant::Other,
        };
        Ok(match (record.code, width) {
            (ConstantCode::NULL, Some(width)) => integer(&[0], width),
            (ConstantCode::INTEGER | ConstantCode::WIDE_INTEGER, Some(width)) => {
                integer(record.operands, width)
            }
            (ConstantCode::CAST, _) if record.get(0)? == BITCAST => global(record.get(2)?),
            (ConstantCode::LOCAL_EQUIVALENT | ConstantCode::NO_CFI, _) => global(record.get(1)?),
            (ConstantCode::ASSEMBLY | ConstantCode::ASSEMBLY_13 | ConstantCode::ASSEMBLY_12, _) => {
                Constant::Assembly
            }
            // Like LLVM, we take any unknown record here for one constant.
            _ => Constant::Other,
        })
    }
}

/// From 64-bit words, lowest first. Words that are left out are zero.
fn integer(words: &[u64], width: u64) -> Constant {
    let Some((&low, high)) = words.split_first() else { return Constant::Other };
    let value = signed(low);
    // Whether the word only repeats the sign, in those bits that the type has.
    let is_sign = |(&word, start): (&u64, u64)| {
        let unused = 64 - width.saturating_sub(start).clamp(1, 64);
        (signed(word) ^ (value >> 63)) << unused == 0
    };
    let fits = high.iter().zip((64..).step_by(64)).all(is_sign)
        && (value >= 0 || words.len() as u64 >= width.div_ceil(64));
    match width {
        1 => Constant::Boolean(value != 0),
        _ if fits => Constant::Integer { value, width: width as u32 },
        _ => Constant::Other,
    }
}

/// The sign is in the lowest bit, and minus zero stands for the smallest number.
pub(super) fn signed(word: u64) -> i64 {
    match (word & 1, (word >> 1) as i64) {
        (0, magnitude) => magnitude,
        (_, 0) => i64::MIN,
        (_, magnitude) => -magnitude,
    }
}
