//! Names for people and the text of source lines, each worked out once.

use std::sync::Arc;

use llheat_binary::annotation::{Name, Surroundings};
use llheat_binary::{Binary, Function};
use llheat_model::file_name;
use llheat_model::names::{demangle, short};
use rustc_hash::FxHashMap;

use super::functions::HotFunction;

/// Gives the text of a source file of a binary. What it has to say of that text goes in the list.
pub type ReadSource<'a> = &'a dyn Fn(&Binary, &str, &mut Vec<String>) -> Option<String>;

pub struct Lookup<'a> {
    read_source: ReadSource<'a>,
    names: FxHashMap<String, Arc<Name>>,
    sources: FxHashMap<String, Option<Source>>,
    pub warnings: Vec<String>,
}

struct Source {
    text: String,
    /// Where each line begins.
    starts: Vec<usize>,
}

impl<'a> Lookup<'a> {
    pub fn new(read_source: ReadSource<'a>) -> Self {
        Self {
            read_source,
            names: FxHashMap::default(),
            sources: FxHashMap::default(),
            warnings: Vec::new(),
        }
    }

    pub fn function(&mut self, hot: &HotFunction) -> Arc<Name> {
        self.function_name(&hot.binary, &hot.function())
    }

    fn read_source(&mut self, binary: &Binary, file: &str) -> Option<Source> {
        let text = (self.read_source)(binary, file, &mut self.warnings)?;
        let starts =
            [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        Some(Source { starts: starts.collect(), text })
    }
}

impl Surroundings for Lookup<'_> {
    fn name(&mut self, symbol: &str) -> Arc<Name> {
        if let Some(name) = self.names.get(symbol) {
            return name.clone();
        }
        let full = demangle(symbol);
        let short = short(&full);
        let name = Arc::new(Name { symbol: Some(symbol.into()), full, short });
        self.names.insert(symbol.into(), name.clone());
        name
    }

    fn function_name(&mut self, binary: &Binary, function: &Function) -> Arc<Name> {
        let Some(symbol) = function.symbol else {
            let path = binary.recorded_path().to_string_lossy();
            let name = format!("{}+{}", file_name(&path), function.addresses.start);
            return Arc::new(Name { symbol: None, full: name.clone(), short: name });
        };
        let name = self.name(symbol);
        if !function.is_stub {
            return name;
        }
        let stub = |name: &str| format!("{name}@plt");
        Arc::new(Name {
            symbol: Some(stub(symbol)),
            full: stub(&name.full),
            short: stub(&name.short),
        })
    }

    fn source_line(&mut self, binary: &Binary, file: &str, line: u32) -> Option<Arc<str>> {
        // Two binaries may have been built from two versions of a file.
        let key = format!("{}\0{file}", binary.path().display());
        if !self.sources.contains_key(&key) {
            let source = self.read_source(binary, file);
            self.sources.insert(key.clone(), source);
        }
        let Source { text, starts } = self.sources.get(&key)?.as_ref()?;
        let start = *starts.get(line.checked_sub(1)? as usize)?;
        let end = starts.get(line as usize).copied().unwrap_or(text.len());
        Some(text[start..end].trim().replace('\t', " ").into())
    }
}
