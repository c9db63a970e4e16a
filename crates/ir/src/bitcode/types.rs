//! The type table, as far as it tells which calls have a result and which values are pointers.

use super::codes::TypeCode;
use super::cursor::{ALL, BlockInfo, Span, item};
use super::error::{BitOffset, Paid, Result};
use crate::budget::Account;

/// All that we track of a value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Plain,
    Pointer,
    /// A scalable one has 0 lanes.
    Vector {
        lanes: u16,
        of_pointers: bool,
    },
    /// A struct or an array, by its place in the table.
    Aggregate(u32),
    /// The result of a `cmpxchg` of pointers, whose type the table need not hold.
    PointerAndFlag,
}

pub(super) struct Signature {
    /// `None` for `void`.
    pub result: Option<Shape>,
    pub parameters: Box<[Shape]>,
}

enum Type {
    Void,
    Integer(u64),
    Struct(Box<[Shape]>),
    Array(Shape),
    Function(Signature),
    Other,
}

#[derive(Default)]
pub(super) struct Types(Vec<(Type, Shape)>);

impl Types {
    pub fn read(&mut self, block: Span, info: &BlockInfo, account: &Account) -> Result<()> {
        let mut announced = 0;
        let mut unknown = None;
        let wanted = |code| if code == TypeCode::NAME { 0 } else { ALL };
        block.records(info, wanted, |record| {
            // A named struct may be used before it is defined, when it refers to itself.
            let later = |id| Shape::Aggregate(id as u32);
            let shape = |id| item(&self.0, id).map_or(later(id), |&(_, shape)| shape);
            let shapes = |start| record.rest(start).iter().map(|&id| shape(id)).collect();
            let aggregate = Shape::Aggregate(self.0.len() as u32);
            let entry = match record.code {
                TypeCode::NAME => return Ok(()),
                TypeCode::COUNT => {
                    announced = record.get(0)?;
                    return Ok(());
                }
                TypeCode::VOID => (Type::Void, Shape::Plain),
                TypeCode::INTEGER => (Type::Integer(record.get(0)?), Shape::Plain),
                TypeCode::POINTER | TypeCode::TYPED_POINTER => (Type::Other, Shape::Pointer),
                TypeCode::VECTOR => {
                    let is_scalable = record.operands.get(2).is_some_and(|&flag| flag != 0);
                    let lanes = record.get(0)?.try_into().ok().filter(|_| !is_scalable);
                    let of_pointers = shape(record.get(1)?) == Shape::Pointer;
                    (Type::Other, Shape::Vector { lanes: lanes.unwrap_or(0), of_pointers })
                }
                TypeCode::ARRAY => (Type::Array(shape(record.get(1)?)), aggregate),
                TypeCode::LITERAL_STRUCT | TypeCode::NAMED_STRUCT => {
                    (Type::Struct(shapes(1)), aggregate)
                }
                TypeCode::FUNCTION => {
                    let id = record.get(1)?;
                    let is_void = matches!(item(&self.0, id), Some((Type::Void, _)));
                    let result = (!is_void).then(|| shape(id));
                    (Type::Function(Signature { result, parameters: shapes(2) }), Shape::Plain)
                }
                code => {
                    unknown = unknown.or(Some(code).filter(|code| !code.is_known()));
                    (Type::Other, Shape::Plain)
                }
            };
            account.spend(size_of_val(&entry) + size_of_val(record.operands)).at(record.at)?;
            self.0.push(entry);
            Ok(())
        })?;
        // The count shows whether we were right to take each unknown record for a type.
        match (self.0.len() as u64, unknown) {
            (count, _) if count == announced => Ok(()),
            (_, Some(code)) => Err(block.start().unknown("type record", code.0)),
            (count, None) => {
                Err(block.start().damaged(format!("{announced} types announced, {count} present")))
            }
        }
    }

    #[inline]
    pub fn shape(&self, id: u64, at: BitOffset) -> Result<Shape> {
        match item(&self.0, id) {
            Some(&(_, shape)) => Ok(shape),
            None => Err(at.damaged(format!("type {id} is never defined"))),
        }
    }

    pub fn integer_width(&self, id: u64) -> Option<u64> {
        match item(&self.0, id)? {
            (Type::Integer(width), _) => Some(*width),
            _ => None,
        }
    }

    pub fn signature(&self, id: u64, at: BitOffset) -> Result<&Signature> {
        match item(&self.0, id) {
            Some((Type::Function(signature), _)) => Ok(signature),
            _ => Err(at.damaged(format!("type {id} is not that of a function"))),
        }
    }

    /// What `extractvalue` gives for one index.
    pub fn member(&self, aggregate: Shape, index: u64) -> Shape {
        match aggregate {
            Shape::PointerAndFlag if index == 0 => Shape::Pointer,
            Shape::Aggregate(id) => match item(&self.0, id.into()) {
                Some((Type::Array(element), _)) => *element,
                Some((Type::Struct(members), _)) => *item(members, index).unwrap_or(&Shape::Plain),
                _ => Shape::Plain,
            },
            _ => Shape::Plain,
        }
    }
}
