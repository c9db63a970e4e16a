//! Finds the class of a virtual method in a stripped library, by its run-time type information.
//!
//! Most of LLVM's legacy passes are local classes, so this is the only place where a
//! distribution's compiler still names them. A table of virtual methods is a zero, a pointer to
//! the type's information, and the methods. That information's second word points to the name.

use llheat_binary::{Architecture, Binary, LinkAddress};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_METHODS: u64 = 512;
const MAX_NAME_BYTES: u64 = 1024;

/// A place, a type and an addend.
type Relocation = [u8; 24];

/// The words of a library as the loader would leave them, were it loaded at address 0.
struct Image<'a> {
    binary: &'a Binary,
    /// Pointers within the library. Linkers put these first, and sort them.
    relative: &'a [Relocation],
    /// The places of pointers to symbols, which another library may define.
    symbolic: FxHashSet<u64>,
}

fn word(relocation: &Relocation, index: usize) -> u64 {
    u64::from_le_bytes(relocation.as_chunks().0[index])
}

/// The mangled class of each of the functions that is in the table of one class only.
pub fn of_methods<T>(binary: &Binary, functions: &FxHashMap<u64, T>) -> Vec<(u64, String)> {
    let section = binary.section(".rela.dyn").filter(|_| !functions.is_empty());
    let Some(image) = section.as_ref().and_then(|it| Image::new(binary, &it.bytes)) else {
        return Vec::new();
    };
    let mut classes: FxHashMap<u64, Option<String>> = FxHashMap::default();
    for relocation in image.relative.iter().filter(|it| functions.contains_key(&word(it, 2))) {
        let class = || image.class_of(word(relocation, 0));
        let check =
            |known: &mut Option<String>| _ = known.take_if(|it| class().as_ref() != Some(it));
        classes.entry(word(relocation, 2)).and_modify(check).or_insert_with(class);
    }
    classes.into_iter().filter_map(|(function, class)| Some((function, class?))).collect()
}

impl<'a> Image<'a> {
    fn new(binary: &'a Binary, relocations: &'a [u8]) -> Option<Self> {
        let relative_type = match binary.architecture() {
            Architecture::X86_64 => 8,
            Architecture::AArch64 => 1027,
            Architecture::Other => return None,
        };
        let all: &[Relocation] = relocations.as_chunks().0;
        let (relative, others) =
            all.split_at(all.partition_point(|it| word(it, 1) == relative_type));
        let symbolic = others.iter().map(|it| word(it, 0)).collect();
        relative.is_sorted_by_key(|it| word(it, 0)).then_some(Self { binary, relative, symbolic })
    }

    /// `None` if the word is no pointer, and `Some(None)` if it points to a symbol.
    fn pointer(&self, address: u64) -> Option<Option<u64>> {
        match self.relative.binary_search_by_key(&address, |it| word(it, 0)) {
            Ok(at) => Some(Some(word(&self.relative[at], 2))),
            Err(_) => self.symbolic.contains(&address).then_some(None),
        }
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
