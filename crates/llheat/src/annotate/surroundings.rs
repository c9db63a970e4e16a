//! Names for people and the text of source lines, each worked out once.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use llheat_binary::annotation::{Name, Surroundings};
use llheat_binary::{Binary, Function, Search};
use llheat_model::file_name;
use llheat_model::names::{demangle, short};
use rustc_hash::FxHashMap;

use super::sampled::HotFunction;
use crate::inputs::{head, text};

/// SQLite's amalgamation is under 10 MB.
const MAX_SOURCE_BYTES: u64 = 256 << 20;

pub struct Lookup {
    search: Search,
    names: FxHashMap<String, Arc<Name>>,
    sources: FxHashMap<String, Option<Source>>,
    pub warnings: Vec<String>,
}

struct Source {
    text: Vec<u8>,
    /// Where each line begins.
    starts: Vec<usize>,
}

impl Lookup {
    pub fn new(search: Search) -> Self {
        Self {
            search,
            names: FxHashMap::default(),
            sources: FxHashMap::default(),
            warnings: Vec::new(),
        }
    }

    pub fn function(&mut self, hot: &HotFunction) -> Arc<Name> {
        self.function_name(&hot.binary, &hot.function())
    }

    fn read_source(&mut self, binary: &Binary, file: &str) -> Option<Source> {
        let places = self.search.places(Path::new(file));
        let (path, about) = places.iter().find_map(|path| Some((path, path.metadata().ok()?)))?;
        if !about.is_file() || about.len() > MAX_SOURCE_BYTES {
            return None;
        }
        let built = binary.path().metadata().and_then(|it| it.modified()).ok();
        if built.is_some_and(|built| about.modified().is_ok_and(|changed| changed > built)) {
            self.warnings
                .push(format!("{file} is newer than its binary: the text of its lines may be off"));
        }
        // No further than its size, which is 0 for the files in /proc that never end.
        let mut text = head(path, about.len()).ok()?;
        // Most files need no decoding, and a large one should not be copied for nothing.
        let decoded = Some(text::decode(&text)).filter(|it| !std::ptr::eq(&**it, &*text));
        if let Some(decoded) = decoded.map(Cow::into_owned) {
            text = decoded;
        }
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', &text).map(|at| at + 1));
        Some(Source { starts: starts.collect(), text })
    }
}

impl Surroundings for Lookup {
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
        if !self.sources.contains_key(file) {
            let source = self.read_source(binary, file);
            self.sources.insert(file.into(), source);
        }
        let Source { text, starts } = self.sources.get(file)?.as_ref()?;
        let start = *starts.get(line.checked_sub(1)? as usize)?;
        let end = starts.get(line as usize).copied().unwrap_or(text.len());
        Some(String::from_utf8_lossy(&text[start..end]).trim().replace('\t', " ").into())
    }
}
