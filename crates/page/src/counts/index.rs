//! Turns the names in rows into places in the page's lists, by which the views link to one another.

use llheat_analysis::FunctionRow;
use llheat_analysis::calls::Named;
use llheat_model::{Program, Site};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::values::Text;

pub struct Index<'a> {
    programs: FxHashMap<&'a str, usize>,
    /// For each program.
    hides_system: Vec<bool>,
    /// Sorted.
    pub paths: Vec<&'a str>,
    /// By program and symbol. Statics of several files may share one.
    functions: FxHashMap<(&'a str, &'a str), Vec<(usize, &'a Site)>>,
}

/// Where a row's code is.
#[derive(Serialize)]
pub struct Place {
    program: usize,
    /// The place of its function, or the name of one that the page leaves out.
    #[serde(rename = "fn")]
    function: Reference,
    file: Option<usize>,
    line: Option<u32>,
    column: Option<u32>,
    system: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reference {
    Listed(usize),
    Named(Text),
}

impl<'a> Index<'a> {
    /// `sites` are those of all rows.
    pub fn new(
        programs: &'a [Program],
        rows: &[&'a FunctionRow],
        sites: impl Iterator<Item = &'a Site>,
    ) -> Self {
        let mut functions: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, FunctionRow { site, .. }) in rows.iter().enumerate() {
            functions.entry((&*site.program, &*site.symbol)).or_default().push((at, site));
        }
        let paths: FxHashSet<&str> = sites.filter_map(|site| site.file.as_deref()).collect();
        let mut paths = Vec::from_iter(paths);
        paths.sort_unstable();
        Self {
            programs: programs.iter().enumerate().map(|(at, it)| (&*it.name, at)).collect(),
            hides_system: programs.iter().map(Program::hides_system).collect(),
            paths,
            functions,
        }
    }

    pub fn program(&self, site: &Site) -> usize {
        self.programs[&*site.program]
    }

    /// Whether it is library code that its program hides unless asked.
    pub fn is_hidden(&self, site: &Site) -> bool {
        site.is_system && self.hides_system[self.program(site)]
    }

    pub fn file(&self, site: &Site) -> Option<usize> {
        self.paths.binary_search(&site.file.as_deref()?).ok()
    }

    /// The function that `site` lies in. `None` if it is not listed, or cannot be told from another.
    pub fn function(&self, site: &Site) -> Option<usize> {
        match &self.functions.get(&(&*site.program, &*site.symbol))?[..] {
            [(only, _)] => Some(*only),
            several => {
                let mut in_file = several.iter().filter(|(_, it)| it.file == site.file);
                in_file.next().filter(|_| in_file.next().is_none()).map(|(at, _)| *at)
            }
        }
    }

    /// What a call at `site` calls. A static is in the file of its caller.
    pub fn callee(&self, site: &Site, callee: &Named) -> Reference {
        let listed = self.function(&Site { symbol: callee.symbol.clone(), ..site.clone() });
        listed.map_or_else(|| Reference::Named(Text::from(&callee.function)), Reference::Listed)
    }

    pub fn place(&self, site: &Site) -> Place {
        let named = || Reference::Named(Text::from(&site.function));
        Place {
            program: self.program(site),
            function: self.function(site).map_or_else(named, Reference::Listed),
            file: self.file(site),
            line: site.line,
            column: site.column,
            system: site.is_system,
        }
    }
}
