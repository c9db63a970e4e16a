//! Lets serde hand a record's values to [`Cells`], so that one type describes both JSON and CSV.

use serde::ser::{self, Error as _, Impossible, Serialize};
use serde_json::Error;

use super::cells::Cells;

type Done = Result<(), Error>;
type Never = Result<Impossible<(), Error>, Error>;

/// An open list or object.
pub struct Group<'c, 'a> {
    cells: &'c mut Cells<'a>,
    is_empty: bool,
}

fn unsupported<T>(what: &str) -> Result<T, Error> {
    Err(Error::custom(format_args!("CSV has no form for {what}")))
}

macro_rules! integers {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method(self, value: $kind) -> Done {
            self.plain(itoa::Buffer::new().format(value));
            Ok(())
        }
    )*};
}

impl<'c, 'a> ser::Serializer for &'c mut Cells<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Group<'c, 'a>;
    type SerializeTuple = Group<'c, 'a>;
    type SerializeMap = Group<'c, 'a>;
    type SerializeStruct = Group<'c, 'a>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    integers!(serialize_u128: u128, serialize_i128: i128);

    fn serialize_bool(self, value: bool) -> Done {
        self.plain(if value { "true" } else { "false" });
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Done {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Done {
        self.decimal(value);
        Ok(())
    }

    fn serialize_char(self, value: char) -> Done {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Done {
        self.string(value);
        Ok(())
    }

    fn serialize_none(self) -> Done {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Done {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Done {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Group<'c, 'a>, Error> {
        Ok(Group { cells: self, is_empty: true })
    }

    fn serialize_tuple(self, _: usize) -> Result<Group<'c, 'a>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Group<'c, 'a>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Group<'c, 'a>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_bytes(self, _: &[u8]) -> Done {
        unsupported("bytes")
    }

    fn serialize_newtype_variant<T: ?Sized>(self, name: &str, _: u32, _: &str, _: &T) -> Done {
        unsupported(name)
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Never {
        unsupported(name)
    }

    fn serialize_tuple_variant(self, name: &str, _: u32, _: &str, _: usize) -> Never {
        unsupported(name)
    }

    fn serialize_struct_variant(self, name: &str, _: u32, _: &str, _: usize) -> Never {
        unsupported(name)
    }
}

impl ser::SerializeSeq for Group<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.cells.item(std::mem::take(&mut self.is_empty), |cells| value.serialize(cells))
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeTuple for Group<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeMap for Group<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.cells.key(|cells| key.serialize(cells))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.cells.member(std::mem::take(&mut self.is_empty), |cells| value.serialize(cells))
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeStruct for Group<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Done {
        ser::SerializeMap::serialize_entry(self, key, value)
    }

    fn end(self) -> Done {
        Ok(())
    }
}
