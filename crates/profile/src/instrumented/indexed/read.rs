//! Reads an indexed profile from end to end, with no use for its index.

use super::since;
use crate::bytes::Cursor;
use crate::instrumented::{Instrumented, Record, ValueSites, Variant, build_ids, names};
use crate::limits::Allowance;
use crate::{Error, Name};

pub fn read(bytes: &[u8]) -> Result<Instrumented, Error> {
    let whole = Cursor::new(bytes);
    let mut file = whole.clone();
    let (_magic, word) = (file.u64()?, file.u64()?);
    let (version, variant) =
        Variant::from_word(word, 8, "an indexed", since::OLDEST..=since::NEWEST)?;
    let (_unused, _hash_kind) = (file.u64()?, file.u64()?);

    let mut part = |first_version: u32, what: &str| {
        let at = file.offset();
        match if version >= first_version { file.u64()? } else { 0 } {
            0 => Ok(None),
            offset => whole.ahead(offset, at, what).map(Some),
        }
    };
    let index = part(since::OLDEST, "the index")?;
    part(since::HEAP_PROFILE, "the heap profile")?;
    let ids = part(since::BUILD_IDS, "the build ids")?;
    part(since::TRACES, "the traces")?;
    let virtual_tables = part(since::VIRTUAL_TABLES, "the vtable names")?;

    let mut profile = Instrumented { variant, ..Instrumented::default() };
    for _ in 0..1 + u8::from(variant.contains(Variant::CONTEXT_SENSITIVE)) {
        skip_summary(&mut file)?;
    }
    let index = index.ok_or_else(|| Error::at_byte(32, "there is no index"))?;
    let names = count_names(index, &whole)?;
    read_buckets(&mut file, names, version, &Allowance::for_records(bytes), &mut profile.records)?;
    if let Some(ids) = ids {
        build_ids::read(sized(ids, "bytes of build ids")?, &mut profile.build_ids)?;
    }
    if let Some(tables) = virtual_tables {
        let section = sized(tables, "bytes of vtable names")?;
        let to_inflate = Allowance::to_inflate(bytes);
        names::read(section, &to_inflate, |name| _ = profile.virtual_tables.insert(name))?;
    }
    Ok(profile)
}

fn sized<'a>(mut from: Cursor<'a>, what: &str) -> Result<Cursor<'a>, Error> {
    let size = from.u64()?;
    from.items(size, 1, what)
}

/// It is worked out again from the records, as `llvm-profdata show` does.
fn skip_summary(file: &mut Cursor) -> Result<(), Error> {
    let (fields, cutoffs) = (file.u64()?, file.u64()?);
    file.items(fields, 8, "fields of the summary")?;
    file.items(cutoffs, 24, "cut-offs").map(drop)
}

/// Checks the count against the buckets, since too small a one would lose functions in silence.
fn count_names(mut index: Cursor, whole: &Cursor) -> Result<u64, Error> {
    let start = index.offset();
    let (buckets, names) = (index.u64()?, index.u64()?);
    let mut buckets = index.items(buckets, 8, "buckets")?;
    let mut found = 0;
    while !buckets.is_empty() {
        let (at, offset) = (buckets.offset(), buckets.u64()?);
        if offset != 0 {
            found += u64::from(whole.ahead(offset, at, "a bucket")?.u16()?);
        }
    }
    if found != names {
        return Err(Error::at_byte(start, format!("{names} names announced, {found} present")));
    }
    Ok(names)
}

fn read_buckets(
    file: &mut Cursor,
    mut names: u64,
    version: u32,
    allowance: &Allowance,
    records: &mut Vec<Record>,
) -> Result<(), Error> {
    while names > 0 {
        let (at, in_bucket) = (file.offset(), file.u16()?);
        if in_bucket == 0 || u64::from(in_bucket) > names {
            let message = format!("a bucket has {in_bucket} of the {names} names that remain");
            return Err(Error::at_byte(at, message));
        }
        names -= u64::from(in_bucket);
        for _ in 0..in_bucket {
            let at = file.offset();
            let (md5, name_bytes, data_bytes) = (file.u64()?, file.u64()?, file.u64()?);
            let name = Name::new(file.items(name_bytes, 1, "bytes of a name")?.rest());
            if name.md5() != md5 {
                return Err(Error::at_byte(at, "a name does not match its hash"));
            }
            let mut data = file.items(data_bytes, 1, "bytes of records")?;
            while !data.is_empty() {
                allowance.take(name_bytes, data.offset())?;
                records.push(read_record(&mut data, name.clone(), version)?);
            }
        }
    }
    Ok(())
}

fn padded<'a>(data: &mut Cursor<'a>, count: u64, what: &str) -> Result<&'a [u8], Error> {
    let bytes = data.items(count, 1, what)?.rest();
    data.pad(bytes.len()).map(|()| bytes)
}

fn read_record(data: &mut Cursor, name: Name, version: u32) -> Result<Record, Error> {
    let (hash, count) = (data.u64()?, data.u64()?);
    if count == 0 {
        return Err(data.error("a function has no counters"));
    }
    let counters = data.u64s(count, "counters")?;
    let bitmap_bytes = if version >= since::BITMAPS { data.u64()? } else { 0 };
    let bitmap = if version >= since::PACKED_BITMAPS {
        let bitmap = padded(data, bitmap_bytes, "bytes of a bitmap")?;
        let uniformity_bytes = data.u64()?;
        padded(data, uniformity_bytes, "bytes of uniformity")?;
        bitmap.to_vec()
    } else {
        // Each byte takes a whole word.
        data.u64s(bitmap_bytes, "bytes of a bitmap")?.iter().map(|&it| it as u8).collect()
    };
    let values = ValueSites::read(data, |_, value| value)?;
    Ok(Record { name, hash, counters, bitmap, values })
}
