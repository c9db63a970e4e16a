//! Follows processes, threads and mappings through the records, and sums the samples.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Error;
use super::allowance::{Allowance, ENTRY_BYTES, FRAME_BYTES, RECORD_BYTES};
use super::bytes::Bytes;
use super::chain::{Moment, Walker};
use super::header::Header;
use super::maps::{Mapping, Maps};
use super::model::*;
use super::records::{Kind, Record};
use super::sample::Sample;
use crate::binaries::VDSO;
use crate::profile::KERNEL;
use crate::{Id, StackId};

const MODE_BITS: u16 = 7;
const KERNEL_MODE: u16 = 1;
/// On a name, it came with an exec; on a mapping, it is of data; on a fork, perf made it up.
const EXEC_OR_DATA: u16 = 1 << 13;
const HAS_BUILD_ID: u16 = 1 << 14;
const LOST_TO_A_FILTER: u16 = 1 << 15;
const PROT_EXEC: u32 = 4;
/// Of a thread. The kernel keeps 15 bytes, and 63 for its own threads.
const MAX_NAME_BYTES: usize = 64;

type SampleKey = (usize, Id<Thread>, StackId<Id<Location>>, StackEnd);

pub struct Machine<'a> {
    pub header: Header,
    pub damage: Vec<String>,
    recording: PerfData,
    walker: Walker<'a>,
    allowance: Allowance,
    /// By pid. A child shares its parent's until one of them maps something.
    maps: FxHashMap<u32, Rc<Maps>>,
    mappings_seen: u64,
    /// By tid.
    names: FxHashMap<u32, String>,
    threads: FxHashMap<u32, Id<Thread>>,
    /// Places in the recording's samples.
    sums: FxHashMap<SampleKey, usize>,
    /// By the counter's id and its thread.
    counter_totals: FxHashMap<(u64, u32), u64>,
    /// perf's own count at the end, of the losses that the kernel reported as they happened.
    lost_in_all: u64,
    /// The position of the first, and how many there were.
    malformed: Option<(u64, u64)>,
}

impl<'a> Machine<'a> {
    pub fn new(header: Header, walker: Walker<'a>, allowance: Allowance) -> Self {
        Self {
            header,
            damage: Vec::new(),
            recording: PerfData::default(),
            walker,
            allowance,
            maps: FxHashMap::default(),
            mappings_seen: 0,
            names: FxHashMap::default(),
            threads: FxHashMap::default(),
            sums: FxHashMap::default(),
            counter_totals: FxHashMap::default(),
            lost_in_all: 0,
            malformed: None,
        }
    }

    pub fn take(&mut self, record: &Record) -> Result<(), Error> {
        // Names, paths and ids are kept, in up to a few places.
        let kept = if record.kind == Kind::SAMPLE { 0 } else { 4 * record.body().0.len() };
        self.allowance.spend(RECORD_BYTES + kept);
        if self.try_take(record).is_none() {
            self.malformed.get_or_insert((record.position, 0)).1 += 1;
        }
        self.allowance.check(&self.recording, record.position)
    }

    fn try_take(&mut self, record: &Record) -> Option<()> {
        let body = record.body();
        match record.kind {
            Kind::SAMPLE => self.sample(record)?,
            Kind::MMAP | Kind::MMAP2 => self.map(record)?,
            Kind::COMM => self.rename(record.misc, body)?,
            Kind::FORK => self.fork(record.misc, body)?,
            Kind::LOST => self.recording.lost = self.recording.lost.checked_add(body.word(1)?)?,
            Kind::LOST_SAMPLES if record.misc & LOST_TO_A_FILTER == 0 => {
                self.lost_in_all = self.lost_in_all.checked_add(body.word(0)?)?;
            }
            Kind::KSYMBOL => self.kernel_symbol(body)?,
            Kind::AUXTRACE => self.recording.has_trace = true,
            _ => self.header.add_record(record)?,
        }
        Some(())
    }

    fn kernel_symbol(&mut self, mut body: Bytes) -> Option<()> {
        let (start, length, _kind_and_flags) = (body.u64()?, body.u32()?, body.u32()?);
        self.recording
            .kernel_symbols
            .push((start..start.saturating_add(length.into()), body.text()));
        Some(())
    }

    fn rename(&mut self, misc: u16, mut body: Bytes) -> Option<()> {
        let (pid, tid) = (body.u32()?, body.u32()?);
        if misc & EXEC_OR_DATA != 0 {
            self.maps.remove(&pid);
        }
        self.names.insert(tid, Bytes(body.0.get(..MAX_NAME_BYTES).unwrap_or(body.0)).text());
        self.threads.remove(&tid);
        Some(())
    }

    fn fork(&mut self, misc: u16, mut body: Bytes) -> Option<()> {
        let (pid, parent, tid, parent_tid) = (body.u32()?, body.u32()?, body.u32()?, body.u32()?);
        if pid != parent && misc & EXEC_OR_DATA == 0 {
            self.maps.insert(pid, self.maps.get(&parent).cloned().unwrap_or_default());
        }
        if let Some(name) = self.names.get(&parent_tid).cloned() {
            self.names.insert(tid, name);
        }
        self.threads.remove(&tid);
        Some(())
    }

    fn map(&mut self, record: &Record) -> Option<()> {
        let mut body = record.body();
        let (pid, _, start) = (body.u32()?, body.u32()?, body.u64()?);
        let (end, offset) = (start.saturating_add(body.u64()?), body.u64()?);
        let (mut build_id, mut is_code) = (None, record.misc & EXEC_OR_DATA == 0);
        if record.kind == Kind::MMAP2 {
            let identity = body.take(24)?.0;
            if record.misc & HAS_BUILD_ID != 0 && identity[0] > 0 {
                build_id = Some(identity[4..].get(..identity[0].into())?.to_vec());
            }
            is_code = body.take(8)?.u32()? & PROT_EXEC != 0;
        }
        let path = body.until_nul();
        if record.misc & MODE_BITS == KERNEL_MODE {
            if let Some(anchor) = path.strip_prefix(KERNEL.as_bytes()) {
                self.recording.kernel_anchor = Some((Bytes(anchor).text(), offset));
                self.header.build_ids.extend(build_id.map(|id| (KERNEL.into(), id)));
            }
        } else if start < end && is_code {
            // A 32-bit process has another vdso.
            let is_vdso = path == VDSO.as_bytes();
            let path = if is_vdso && end <= 1 << 32 { b"[vdso32]" } else { path };
            if is_vdso {
                self.walker.binaries.kernel_release.clone_from(&self.header.kernel_release);
            }
            let (file, offset) = match is_anonymous(path) {
                true => (self.file(b"[generated]", None, FileKind::Generated(pid)), start),
                false => (self.file(path, build_id, FileKind::Binary), offset),
            };
            let mapping = Mapping { start, end, file, bias: start.wrapping_sub(offset) };
            let maps = self.maps.entry(pid).or_default();
            if Rc::strong_count(maps) > 1 {
                self.allowance.spend(maps.count() * ENTRY_BYTES);
            }
            self.mappings_seen += 1;
            Rc::make_mut(maps).insert(mapping, self.mappings_seen);
        }
        Some(())
    }

    fn file(&mut self, path: &[u8], id: Option<Vec<u8>>, kind: FileKind) -> Id<MappedFile> {
        let build_id = id.or_else(|| self.header.build_ids.get(path).cloned());
        let path = OsStr::from_bytes(path).into();
        self.recording.files.intern(MappedFile { path, build_id, kind })
    }

    fn thread(&mut self, pid: u32, tid: u32) -> Id<Thread> {
        *self.threads.entry(tid).or_insert_with(|| {
            self.allowance.spend(4 * (ENTRY_BYTES + MAX_NAME_BYTES));
            let name = |id| self.names.get(&id).cloned().unwrap_or_else(|| format!(":{id}"));
            self.recording.threads.intern(Thread { pid, tid, name: name(tid), process: name(pid) })
        })
    }

    fn sample(&mut self, record: &Record) -> Option<()> {
        let event = self.header.event_of(record)?;
        let attribute = &self.header.attributes[event];
        let sample = Sample::parse(attribute, record.body())?;
        let counted_thread = if attribute.is_inherited { sample.tid } else { 0 };
        let no_maps = Maps::default();
        let maps = self.maps.get(&sample.pid).map_or(&no_maps, |maps| maps);
        let in_kernel = record.misc & MODE_BITS == KERNEL_MODE;
        let moment = Moment { sample: &sample, in_kernel, attribute, header: &self.header, maps };
        let (stack, end) = self.walker.walk(&moment, &mut self.recording);
        let thread = self.thread(sample.pid, sample.tid);
        if sample.counters.is_empty() {
            self.add((event, thread, stack, end), sample.period);
        }
        // The sample stands for one of each counter, which weighs what that counted since the last.
        for &(id, total) in &sample.counters {
            let before = self.counter_totals.insert((id, counted_thread), total);
            self.allowance.spend(if before.is_none() { ENTRY_BYTES } else { 0 });
            let before = before.unwrap_or(0);
            if total > before {
                self.add((self.header.event_with_id(id)?, thread, stack, end), total - before);
            }
        }
        Some(())
    }

    fn add(&mut self, key: SampleKey, period: u64) {
        let all = &mut self.recording.samples;
        let at = *self.sums.entry(key).or_insert_with(|| {
            let (event, thread, stack, end) = key;
            self.allowance.spend(2 * ENTRY_BYTES + self.walker.last_depth() * FRAME_BYTES);
            all.push(Samples { event, thread, stack, end, count: 0, period: 0 });
            all.len() - 1
        });
        all[at].count += 1;
        all[at].period = all[at].period.saturating_add(period);
    }

    pub fn finish(mut self) -> Result<PerfData, Error> {
        if self.header.attributes.is_empty() {
            return Err(Error::Damaged(16, "it does not say which events it holds".into()));
        }
        if self.damage.is_empty() {
            self.damage.extend(self.header.damage);
        }
        self.damage.extend(self.malformed.map(|(position, count)| {
            format!("it has malformed records ({count}), the first at byte {position}")
        }));
        Ok(PerfData {
            events: self.header.attributes.iter().map(|attribute| attribute.event()).collect(),
            lost: self.recording.lost.max(self.lost_in_all),
            damage: self.damage,
            ..self.recording
        })
    }
}

fn is_anonymous(path: &[u8]) -> bool {
    let starts = ["//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "[anon", "[heap", "[stack"];
    starts.iter().any(|start| path.starts_with(start.as_bytes()))
}
