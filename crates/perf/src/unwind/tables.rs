//! Looks up the step for an instruction in a binary's `.eh_frame` or `.debug_frame`.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::{
    BaseAddresses, CfaRule, DebugFrame, EhFrame, EndianSlice, LittleEndian, RegisterRule,
    UnwindContext, UnwindExpression, UnwindSection, Vendor,
};
use llheat_binary::{Architecture, Binary, FileOffset, FrameIndex, LinkAddress, Section};

use super::step::{Rule, Step};
use crate::warm_up::{WarmUp, Warmer};

type Slice<'a> = EndianSlice<'a, LittleEndian>;

pub struct Tables {
    binary: Arc<Binary>,
    bases: BaseAddresses,
    eh_frame: Option<Section>,
    debug_frame: OnceCell<Option<(Section, FrameIndex)>>,
    context: Box<UnwindContext<usize>>,
    warmer: Warmer,
}

impl Tables {
    pub fn new(binary: Arc<Binary>, warm_up: WarmUp) -> Self {
        let eh_frame = binary.section(".eh_frame");
        let start = eh_frame.as_ref().map_or(0, |it| it.addresses.start);
        let bases = BaseAddresses::default().set_eh_frame(start);
        let (debug_frame, context) = Default::default();
        let warmer = Warmer::new(warm_up, binary.clone());
        Self { binary, bases, eh_frame, debug_frame, context, warmer }
    }

    pub fn architecture(&self) -> Architecture {
        self.binary.architecture()
    }

    pub fn step(&mut self, offset: FileOffset) -> Option<Step> {
        let address = self.binary.link_address(offset)?;
        self.warmer.add(address);
        // lld describes no stubs.
        let of_stub = |binary: &Binary| {
            binary.function_at(address)?.is_stub.then(|| Step::at_entry(binary.architecture()))
        };
        self.in_eh_frame(address)
            .or_else(|| of_stub(&self.binary))
            .or_else(|| self.in_debug_frame(address.0))
    }

    fn vendor(&self) -> Vendor {
        if self.architecture() == Architecture::AArch64 { Vendor::AArch64 } else { Vendor::Default }
    }

    fn in_eh_frame(&mut self, address: LinkAddress) -> Option<Step> {
        let mut frames = EhFrame::new(&self.eh_frame.as_ref()?.bytes, LittleEndian);
        frames.set_vendor(self.vendor());
        let entry = self.binary.eh_frame_entry(address)?;
        step(&frames, &self.bases, &mut self.context, entry, address.0)
    }

    fn in_debug_frame(&mut self, address: u64) -> Option<Step> {
        let read = || {
            let section = self.binary.section(".debug_frame")?;
            let index =
                FrameIndex::new(&DebugFrame::new(&section.bytes, LittleEndian), &self.bases);
            Some((section, index))
        };
        let (section, index) = self.debug_frame.get_or_init(read).as_ref()?;
        let mut frames = DebugFrame::new(&section.bytes, LittleEndian);
        frames.set_vendor(self.vendor());
        step(&frames, &self.bases, &mut self.context, index.entry_before(address)?, address)
    }
}

fn step<'a, S: UnwindSection<Slice<'a>>>(
    section: &S,
    bases: &BaseAddresses,
    context: &mut UnwindContext<usize>,
    entry: usize,
    address: u64,
) -> Option<Step> {
    let entry = section.fde_from_offset(bases, entry.into(), S::cie_from_offset).ok()?;
    let row = entry.unwind_info_for_address(section, bases, context, address).ok()?;
    let code = |it: &UnwindExpression<usize>| Some(it.get(section).ok()?.0.slice().into());
    let rule = |register, rule: &RegisterRule<usize>| match rule {
        RegisterRule::SameValue => Some(Rule::RegisterPlus(register, 0)),
        RegisterRule::Register(other) => Some(Rule::RegisterPlus(*other, 0)),
        RegisterRule::Offset(offset) => Some(Rule::AtFramePlus(*offset)),
        RegisterRule::ValOffset(offset) => Some(Rule::FramePlus(*offset)),
        RegisterRule::Expression(it) => code(it).map(Rule::AtExpression),
        RegisterRule::ValExpression(it) => code(it).map(Rule::Expression),
        _ => Some(Rule::Undefined),
    };
    let link = entry.cie().return_address_register();
    let saved = row.registers().map(|(register, it)| Some((*register, rule(*register, it)?)));
    Some(Step {
        frame_address: match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Rule::RegisterPlus(*register, *offset)
            }
            CfaRule::Expression(it) => Rule::Expression(code(it)?),
        },
        return_address: rule(link, &row.register(link).unwrap_or(RegisterRule::SameValue))?,
        saved: saved.collect::<Option<_>>()?,
        is_signal_frame: entry.is_signal_trampoline(),
    })
}
