//! Finds the class of a virtual method in a stripped library, by its run-time type information.
//!
//! Most of LLVM's legacy passes are local classes, so this is the only place where a
//! distribution's compiler still names them. A table of virtual methods is a zero, a pointer to
//! the type's information, and the methods. That information's second word points to the name.

use llheat_binary::{Architecture, Binary, LinkAddress};
use rustc_hash::FxHashMap;

const RELOCATION_BYTES: usize = 24;
const MAX_METHODS: u64 = 512;
const MAX_NAME_BYTES: u64 = 1024;

/// The words of a library as the loader would leave them, were it loaded at address 0.
struct Image<'a> {
    binary: &'a Binary,
    /// By address. `None` is the address of a symbol, which another library may define.
    relocated: Vec<(u64, Option<u64>)>,
}

/// The mangled class of each of the functions that is in the table of one class only.
pub fn of_methods<T>(binary: &Binary, functions: &FxHashMap<u64, T>) -> Vec<(u64, String)> {
    let Some(image) = Image::new(binary).filter(|_| !functions.is_empty()) else {
        return Vec::new();
    };
    let mut classes: FxHashMap<u64, Option<String>> = FxHashMap::default();
    for &(slot, target) in &image.relocated {
        if let Some(function) = target.filter(|target| functions.contains_key(target)) {
            let class = image.class_of(slot);
            let known = classes.entry(function).or_insert_with(|| class.clone());
            known.take_if(|known| class.as_ref() != Some(known));
        }
    }
    classes.into_iter().filter_map(|(function, class)| Some((function, class?))).collect()
}

impl<'a> Image<'a> {
    fn new(binary: &'a Binary) -> Option<Self> {
        let relative = match binary.architecture() {
            Architecture::X86_64 => 8,
            Architecture::AArch64 => 1027,
            Architecture::Other => return None,
        };
        let section = binary.section(".rela.dyn")?;
        let entries = section.bytes.as_chunks::<RELOCATION_BYTES>().0.iter().map(|entry| {
            let word = |at: usize| u64::from_le_bytes(entry.as_chunks().0[at]);
            (word(0), (word(1) == relative).then(|| word(2)))
        });
        let mut relocated: Vec<_> = entries.collect();
        relocated.sort_by_key(|entry| entry.0);
        Some(Self { binary, relocated })
    }

    /// `None` if the word is no pointer.
    fn pointer(&self, address: u64) -> Option<Option<u64>> {
        let at = self.relocated.binary_search_by_key(&address, |entry| entry.0).ok()?;
        Some(self.relocated[at].1)
    }

    fn class_of(&self, slot: u64) -> Option<String> {
        let mut before = (1..=MAX_METHODS).map_while(|count| slot.checked_sub(8 * count));
        let information = before.find(|&word| self.pointer(word).is_none())? + 8;
        let Some(information) = self.pointer(information)? else {
            let symbol = self.binary.symbol_in_slot(LinkAddress(information))?;
            return symbol.strip_prefix("_ZTI").map(String::from);
        };
        let name = self.pointer(information.checked_add(8)?)??;
        let byte = |at: u64| {
            let start = name.checked_add(at)?;
            self.binary
                .code(LinkAddress(start)..LinkAddress(start.checked_add(1)?))?
                .first()
                .copied()
        };
        let name = (0..MAX_NAME_BYTES).map_while(byte).take_while(|&byte| byte != 0).collect();
        // GCC marks the name of a local class with a star.
        String::from_utf8(name).ok().map(|name| name.trim_start_matches('*').into())
    }
}
