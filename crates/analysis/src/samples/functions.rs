//! Sorts a recording's samples into the functions of its binaries.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use llheat_binary::annotation::Heat;
use llheat_binary::{Binary, FileOffset, Function, LinkAddress};
use llheat_model::{Diagnostics, text};
use llheat_perf::Binaries;
use llheat_perf::data::{FileKind, PerfData};
use rustc_hash::FxHashMap;

pub const SYMFS_HELP: &str =
    "put the file that ran at its path below a folder and give --symfs FOLDER, or record again";

pub struct HotFunction {
    pub binary: Arc<Binary>,
    pub addresses: Range<LinkAddress>,
    /// By address.
    pub samples: Vec<(LinkAddress, Heat)>,
    pub heat: Heat,
}

impl HotFunction {
    pub fn function(&self) -> Function<'_> {
        let unnamed =
            || Function { addresses: self.addresses.clone(), symbol: None, is_stub: false };
        self.binary.function_at(self.samples[0].0).unwrap_or_else(unnamed)
    }
}

#[derive(Default)]
pub struct Sampled {
    /// Hottest first.
    pub functions: Vec<HotFunction>,
    /// Why each binary that has samples cannot be used, hottest first.
    pub unusable: Vec<(String, Heat)>,
    pub in_kernel: Heat,
    pub heat: Heat,
}

impl Sampled {
    /// Warns of each binary that has samples and cannot be used.
    pub fn new(
        recording: &PerfData,
        binaries: &mut Binaries,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut by_file: FxHashMap<_, BTreeMap<u64, Heat>> = FxHashMap::default();
        for samples in &recording.samples {
            let leaf = recording.leaf(samples);
            let heat = by_file.entry(leaf.file).or_default().entry(leaf.offset).or_default();
            *heat += Heat { samples: samples.count, period: samples.period };
        }
        let mut sampled = Self::default();
        for (id, by_offset) in by_file {
            let (file, heat) = (&recording.files[id], by_offset.values().copied().sum());
            sampled.heat += heat;
            match binaries.open(id, file) {
                Some(Ok(binary)) => sampled.functions.extend(functions(binary, &by_offset)),
                Some(Err(why)) => sampled.unusable.push((why.to_string(), heat)),
                None if file.kind == FileKind::Kernel => sampled.in_kernel += heat,
                None => {}
            }
        }
        sampled.functions.sort_by_key(|function| Reverse(function.heat.period));
        sampled.unusable.sort_by_key(|(_, heat)| Reverse(heat.period));
        for (why, heat) in &sampled.unusable {
            diagnostics
                .warn(format!("{why}; its {} of the samples are left out", sampled.percent(*heat)));
        }
        sampled
    }

    pub fn percent(&self, heat: Heat) -> String {
        text::percent(heat.share_of(self.heat))
    }
}

fn functions(binary: &Arc<Binary>, by_offset: &BTreeMap<u64, Heat>) -> Vec<HotFunction> {
    let mut functions: BTreeMap<_, HotFunction> = BTreeMap::new();
    for (&offset, &heat) in by_offset {
        let Some(address) = binary.link_address(FileOffset(offset)) else { continue };
        let Some(Function { addresses, .. }) = binary.function_at(address) else { continue };
        let function =
            functions.entry((addresses.start, addresses.end)).or_insert_with(|| HotFunction {
                binary: binary.clone(),
                addresses,
                samples: Vec::new(),
                heat: Heat::default(),
            });
        function.samples.push((address, heat));
        function.heat += heat;
    }
    functions.into_values().collect()
}
