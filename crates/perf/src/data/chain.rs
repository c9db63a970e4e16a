//! Turns a sample's addresses, registers and copied stack into a stack of locations.

use gimli::AArch64;
use llheat_binary::{Architecture, FileOffset};
use rustc_hash::FxHashMap;

use super::Depth;
use super::attribute::Attribute;
use super::header::Header;
use super::maps::{Locator, Maps};
use super::model::*;
use super::sample::Sample;
use crate::profile::KERNEL;
use crate::unwind::{Memory, Registers, Step, Tables};
use crate::{Binaries, Id, StackId};

/// From here upwards, the entries of a chain are markers that say whose addresses follow.
const FIRST_MARKER: u64 = -4095i64 as u64;
const KERNEL_MARKER: u64 = -128i64 as u64;
const USER_MARKER: u64 = -512i64 as u64;
const DEFERRED_MARKER: u64 = -640i64 as u64;
/// A copied stack of 64 KB has room for no more return addresses.
const MAX_FRAMES: usize = 8192;
/// How many of a process's files are tried for one that tells its architecture.
const TELLING_FILES: usize = 64;

pub struct Walker<'a> {
    depth: Depth,
    pub binaries: &'a mut Binaries,
    tables: FxHashMap<Id<MappedFile>, Option<Tables>>,
    /// By location. The outer `None` has not been looked up yet.
    steps: Vec<Option<Option<Box<Step>>>>,
    locator: Locator,
    kernel: Option<Id<MappedFile>>,
    /// Innermost first.
    frames: Vec<Id<Location>>,
}

/// A sample, and what is known at its time.
pub struct Moment<'a> {
    pub sample: &'a Sample<'a>,
    pub in_kernel: bool,
    pub attribute: &'a Attribute,
    pub header: &'a Header,
    pub maps: &'a Maps,
}

impl<'a> Walker<'a> {
    pub fn new(depth: Depth, binaries: &'a mut Binaries) -> Self {
        let (tables, steps, frames) = Default::default();
        Self { depth, binaries, tables, steps, locator: Locator::new(), kernel: None, frames }
    }

    pub fn walk(&mut self, at: &Moment, into: &mut PerfData) -> (StackId<Id<Location>>, StackEnd) {
        self.frames.clear();
        if at.in_kernel {
            self.push_kernel(at.sample.ip, at, into);
        } else {
            self.push_user(at.sample.ip, at, into);
        }
        let end = match (self.depth, at.attribute.call_graph()) {
            (Depth::Leaf, _) | (_, CallGraph::None) => StackEnd::Whole,
            (_, CallGraph::FramePointers) => self.follow_chain(at, into),
            (_, CallGraph::Dwarf) => match self.follow_chain(at, into) {
                // The kernel's own threads have no other part.
                _ if at.sample.registers.0.is_empty() => StackEnd::Whole,
                _ => self.unwind(at, into).unwrap_or(StackEnd::NoUnwindTable),
            },
        };
        let callers = into.stacks.add(self.frames[1..].iter().rev().copied());
        (into.stacks.push(callers, self.frames[0]), end)
    }

    /// Of the stack that was walked last.
    pub fn last_depth(&self) -> usize {
        self.frames.len()
    }

    fn push_kernel(&mut self, address: u64, at: &Moment, into: &mut PerfData) {
        let file = *self.kernel.get_or_insert_with(|| {
            let build_id = at.header.build_ids.get(KERNEL.as_bytes()).cloned();
            into.files.intern(MappedFile { path: KERNEL.into(), build_id, kind: FileKind::Kernel })
        });
        self.frames.push(into.locations.intern(Location { file, offset: address }));
    }

    fn push_user(&mut self, address: u64, at: &Moment, into: &mut PerfData) {
        let location = self.locator.locate(address, at.maps, &mut into.locations);
        let location = location.unwrap_or_else(|| {
            let (path, kind) = ("[unknown]".into(), FileKind::Unknown);
            let file = into.files.intern(MappedFile { path, build_id: None, kind });
            into.locations.intern(Location { file, offset: address })
        });
        self.frames.push(location);
    }

    /// Adds the callers that the kernel found. Each part begins with an instruction that was
    /// interrupted, and goes on with return addresses.
    fn follow_chain(&mut self, at: &Moment, into: &mut PerfData) -> StackEnd {
        let takes_user_part = at.attribute.call_graph() == CallGraph::FramePointers;
        let (mut marker, mut in_part, mut count) = (0, 0, 0);
        for address in at.sample.chain.words() {
            if address >= FIRST_MARKER {
                into.has_deferred_chains |= address == DEFERRED_MARKER;
                (marker, in_part) = (address, 0);
                continue;
            }
            let call = address.wrapping_sub((in_part > 0).into());
            match marker {
                KERNEL_MARKER if count > 0 => self.push_kernel(call, at, into),
                USER_MARKER if takes_user_part => {
                    // Without frame pointers the kernel takes any data for return addresses.
                    let location = self.locator.locate(call, at.maps, &mut into.locations);
                    let Some(location) = location else { break };
                    // With `--user-callchains`, a kernel sample's chain lacks the sample's own address.
                    if count > 0 || at.in_kernel {
                        self.frames.push(location);
                    }
                    if in_part == 0 {
                        self.add_linked_caller(at, into);
                    }
                }
                _ => {}
            }
            (in_part, count) = (in_part + 1, count + 1);
        }
        if count >= at.attribute.max_chain { StackEnd::TooDeep } else { StackEnd::LastFramePointer }
    }

    /// On AArch64 the chain lacks the caller of a function that has not saved the link register.
    fn add_linked_caller(&mut self, at: &Moment, into: &mut PerfData) -> Option<()> {
        let registers = self.registers(at, into).filter(|it| it.is_aarch64)?;
        let link = registers.plain_address(registers.get(AArch64::X30)?);
        self.last_step(into).filter(|step| step.returns_by_link_register())?;
        self.frames.push(self.locator.locate(
            link.checked_sub(1)?,
            at.maps,
            &mut into.locations,
        )?);
        Some(())
    }

    fn registers(&mut self, at: &Moment, into: &PerfData) -> Option<Registers> {
        if at.sample.registers.0.is_empty() || at.sample.is_32_bit {
            return None;
        }
        let architecture = match at.header.architecture.as_deref() {
            Some("x86_64") => Architecture::X86_64,
            Some("aarch64" | "arm64") => Architecture::AArch64,
            Some(_) => return None,
            // A file that is cut off does not say, but its binaries do.
            None => {
                let mut files = at.maps.files().take(TELLING_FILES);
                files.find_map(|it| Some(self.tables(it, into)?.architecture()))?
            }
        };
        Registers::new(architecture, at.attribute.user_registers, at.sample.registers.words())
    }

    fn unwind(&mut self, at: &Moment, into: &mut PerfData) -> Option<StackEnd> {
        let mut registers = self.registers(at, into)?;
        let start = registers.get(registers.stack_pointer())?;
        let instruction = registers.get(registers.program_counter())?;
        let stack = Memory { start, bytes: at.sample.stack.0 };
        // A precise event may name an earlier instruction than the one that the registers are of.
        let leaf = self.frames[0];
        self.frames.truncate(if at.in_kernel { usize::MAX } else { 0 });
        self.push_user(instruction, at, into);
        let end = self.add_callers(&mut registers, stack, at.maps, into);
        self.frames[0] = leaf;
        Some(end)
    }

    fn add_callers(
        &mut self,
        registers: &mut Registers,
        stack: Memory,
        maps: &Maps,
        into: &mut PerfData,
    ) -> StackEnd {
        while self.frames.len() < MAX_FRAMES {
            let Some(step) = self.last_step(into) else { return StackEnd::NoUnwindTable };
            let call = match step.apply(registers, stack) {
                Ok(address) => address - u64::from(!step.is_signal_frame),
                Err(end) => return end,
            };
            let location = self.locator.locate(call, maps, &mut into.locations);
            let Some(location) = location else { return StackEnd::NoUnwindTable };
            self.frames.push(location);
        }
        StackEnd::TooDeep
    }

    fn last_step(&mut self, recording: &PerfData) -> Option<&Step> {
        let id = *self.frames.last()?;
        if self.steps.len() <= id.index() {
            self.steps.resize_with(id.index() + 1, || None);
        }
        if self.steps[id.index()].is_none() {
            let Location { file, offset } = recording.locations[id];
            let step = self.tables(file, recording).and_then(|it| it.step(FileOffset(offset)));
            self.steps[id.index()] = Some(step.map(Box::new));
        }
        self.steps[id.index()].as_ref()?.as_deref()
    }

    fn tables(&mut self, file: Id<MappedFile>, recording: &PerfData) -> Option<&mut Tables> {
        let warm_up = self.binaries.warm_up;
        let open = || {
            let binary = self.binaries.open(file, &recording.files[file])?.as_ref().ok()?;
            Some(Tables::new(binary.clone(), warm_up))
        };
        self.tables.entry(file).or_insert_with(open).as_mut()
    }
}
