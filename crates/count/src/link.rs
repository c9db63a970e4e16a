//! Finds what the inputs of a link that have no counters may do to the counts.

use llheat_ir::Name;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::instrument::library::switches_stacks;
use crate::map::{Map, Uncounted};
use crate::runtime;

/// What the link of a Rust program tells its recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub program: Option<ProgramName>,
    /// The files with the remarks of its crates.
    pub remarks: Vec<String>,
}

/// Cargo's executables have hashes in their names, and doc tests have none at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramName {
    pub name: String,
    pub package: String,
    /// Whether all executables of this name are one program.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Inputs {
    pub link: Link,
    uncounted: Uncounted,
    /// The linker takes the first copy of an inline function, so these matter only if counted code follows.
    later_copies: Vec<Name>,
}

impl Inputs {
    pub fn add_counted(&mut self) {
        self.uncounted.copies.append(&mut self.later_copies);
    }

    /// An object file, an archive or a shared library.
    pub fn add_plain(&mut self, bytes: &[u8]) {
        let Ok(archive) = ArchiveFile::parse(bytes) else { return self.add_object(bytes) };
        archive
            .members()
            .flatten()
            .flat_map(|member| member.data(bytes))
            .for_each(|member| self.add_object(member));
    }

    fn add_object(&mut self, bytes: &[u8]) {
        let Ok(file) = object::File::parse(bytes) else { return };
        let is_relocatable = file.kind() == ObjectKind::Relocatable;
        for symbol in if is_relocatable { file.symbols() } else { file.dynamic_symbols() } {
            let Ok(name) = symbol.name() else { continue };
            self.uncounted.switches_stacks |= symbol.is_undefined() && switches_stacks(name);
            if is_relocatable
                && symbol.is_weak()
                && symbol.kind() == SymbolKind::Text
                && !symbol.is_undefined()
            {
                self.later_copies.push(name.into());
            }
        }
    }

    /// The assembly of a module that tells the recording, if there is anything to tell.
    pub fn into_assembly(mut self) -> Option<String> {
        self.uncounted.copies.sort_unstable();
        self.uncounted.copies.dedup();
        (self.uncounted != Uncounted::default() || self.link != Link::default()).then(|| {
            let map = Map {
                words: 1,
                first_record: 1,
                uncounted: self.uncounted,
                link: self.link,
                ..Map::default()
            };
            let encoded = map.encode();
            let descriptor = runtime::descriptor_assembly(&map, &encoded, xxh3_64(&encoded), "0");
            descriptor + ".section .note.GNU-stack,\"\",@progbits\n"
        })
    }
}
