//! Value profiles: what was seen at indirect calls and at copies of memory, and how often.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};

use super::MAX_COUNT;
use crate::Error;
use crate::bytes::{Cursor, Put};
use crate::limits::{MAX_VALUES_AT_A_SITE, MAX_VALUES_IN_A_SUM};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// Values are the hashes of callees' names; 0 is a callee without counters.
    CallTarget,
    MemorySize,
    /// Values are the hashes of the tables' names.
    VirtualTable,
}

impl ValueKind {
    /// By their numbers in files.
    pub const ALL: [Self; 3] = [Self::CallTarget, Self::MemorySize, Self::VirtualTable];

    pub(crate) fn from_number(number: u64) -> Option<Self> {
        Self::ALL.get(usize::try_from(number).ok()?).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub value: u64,
    pub count: u64,
}

/// As in LLVM, values keep a file's order until they are summed, which decides between equal
/// counts. And each unknown callee keeps a 0 of its own: taken together they could outrank a known
/// one, and keep it from being promoted.
pub type ValueSite = Vec<Value>;

/// A function's sites of each kind, in the order of its code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueSites([Vec<ValueSite>; ValueKind::ALL.len()]);

impl Index<ValueKind> for ValueSites {
    type Output = Vec<ValueSite>;

    fn index(&self, kind: ValueKind) -> &Self::Output {
        &self.0[kind as usize]
    }
}

impl IndexMut<ValueKind> for ValueSites {
    fn index_mut(&mut self, kind: ValueKind) -> &mut Self::Output {
        &mut self.0[kind as usize]
    }
}

impl ValueSites {
    /// `translate` turns a raw profile's addresses into hashes.
    pub(crate) fn read(
        data: &mut Cursor,
        translate: impl Fn(ValueKind, u64) -> u64,
    ) -> Result<Self, Error> {
        let size = data.clone().u32()?;
        let mut block = data.items(size.into(), 1, "bytes of value profile")?;
        let (_size, kinds) = (block.u32()?, block.u32()?);
        let mut all = Self::default();
        for _ in 0..kinds {
            let (at, number) = (block.offset(), block.u32()?);
            let kind = ValueKind::from_number(number.into())
                .ok_or_else(|| Error::at_byte(at, format!("{number} is no kind of value")))?;
            let sites = block.u32()?;
            let lengths = block.items(sites.into(), 1, "value sites")?.rest();
            block.pad(lengths.len())?;
            let read_site = |&length: &u8| {
                let read_value =
                    |_| Ok(Value { value: translate(kind, block.u64()?), count: block.u64()? });
                (0..length).map(read_value).collect::<Result<ValueSite, Error>>()
            };
            all[kind] = lengths.iter().map(read_site).collect::<Result<_, Error>>()?;
        }
        match block.is_empty() {
            true => Ok(all),
            false => Err(block.error("a value profile is shorter than announced")),
        }
    }

    /// Only `kinds`, since an older LLVM rejects the file for a kind that it does not know.
    pub(crate) fn write(&self, kinds: &[ValueKind], out: &mut Vec<u8>) {
        let start = out.len();
        out.put_u64(0);
        let mut written = 0;
        for &kind in kinds.iter().filter(|&&kind| !self[kind].is_empty()) {
            let sites: Vec<ValueSite> = self[kind].iter().map(|it| commonest(it)).collect();
            out.put_u32(kind as u32);
            out.put_u32(sites.len() as u32);
            out.extend(sites.iter().map(|site| site.len() as u8));
            out.pad_from(start);
            sites
                .iter()
                .flatten()
                .flat_map(|it| [it.value, it.count])
                .for_each(|it| out.put_u64(it));
            written += 1;
        }
        out.patch_u64(start, (out.len() - start) as u64 | written << 32);
    }

    /// Replaces the values for which there is a new one, and sums those that then agree.
    pub(crate) fn rename(&mut self, kind: ValueKind, new_value: impl Fn(u64) -> Option<u64>) {
        for site in &mut self[kind] {
            let mut renamed = ValueSite::new();
            site.retain(|it| {
                let new = new_value(it.value).map(|value| Value { value, ..*it });
                renamed.extend(new);
                new.is_none()
            });
            if !renamed.is_empty() {
                add_site(site, renamed);
            }
        }
    }

    pub(crate) fn scale(&mut self, weight: u64) {
        for value in self.0.iter_mut().flatten().flatten() {
            value.count = value.count.saturating_mul(weight).min(MAX_COUNT);
        }
    }

    /// Returns whether the sites could be paired. If not, the longer list stays.
    pub(crate) fn add(&mut self, other: Self) -> bool {
        let mut are_paired = true;
        for (own, other) in self.0.iter_mut().zip(other.0) {
            if own.len() == other.len() {
                own.iter_mut().zip(other).for_each(|(own, other)| add_site(own, other));
                continue;
            }
            // Value profiling may be off in one build, or unknown to its LLVM.
            are_paired &= own.is_empty() || other.is_empty();
            if other.len() > own.len() {
                *own = other;
            }
        }
        are_paired
    }
}

fn add_site(own: &mut ValueSite, mut other: ValueSite) {
    own.sort_by_key(|it| it.value);
    other.sort_by_key(|it| it.value);
    let known = own.len();
    let mut at = 0;
    for new in other {
        at += own[at..known].partition_point(|it| it.value < new.value);
        match own[..known].get_mut(at).filter(|it| it.value == new.value) {
            Some(same) => {
                same.count = same.count.saturating_add(new.count).min(MAX_COUNT);
                at += 1;
            }
            None => own.push(new),
        }
    }
    let has_grown = own.len() > known;
    // Each addition goes through all of the site, so it must not grow without end.
    if own.len() > MAX_VALUES_IN_A_SUM {
        own.sort_by_key(|it| Reverse(it.count));
        own.truncate(MAX_VALUES_IN_A_SUM / 2);
    }
    if has_grown {
        own.sort_by_key(|it| it.value);
    }
}

/// In the order of a file, and no more than it has room for.
pub fn commonest(site: &[Value]) -> Vec<Value> {
    let mut values = site.to_vec();
    values.sort_by_key(|it| Reverse(it.count));
    values.truncate(MAX_VALUES_AT_A_SITE);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_that_keeps_growing_keeps_its_commonest() {
        let mut site = vec![Value { value: u64::MAX, count: 2 }];
        for batch in 0..100 {
            let values = (0..200).map(|at| Value { value: 200 * batch + at, count: 1 });
            add_site(&mut site, values.collect());
            assert!(site.len() <= MAX_VALUES_IN_A_SUM);
        }
        assert_eq!(commonest(&site)[0], Value { value: u64::MAX, count: 2 });
    }
}
