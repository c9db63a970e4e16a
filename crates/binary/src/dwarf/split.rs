//! Split DWARF, where the scopes are in a `.dwo` file for each unit, or in one `.dwp` package.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gimli::{Dwarf, DwarfPackageSections, SectionId, UnitRef};

use super::allowance::Allowance;
use super::root::unit_without_lines;
use super::scopes::Scopes;
use super::sections::{self, Sections};
use super::{Slice, text, unit_starts};
use crate::elf::Elf;
use crate::{Bytes, Search};

type Package = DwarfPackageSections<Option<Bytes>>;

pub struct SplitFiles {
    /// The paths of the binary and of its debug file, beside which a package may lie.
    neighbours: Vec<PathBuf>,
    search: Search,
    package: OnceLock<Option<Package>>,
}

impl SplitFiles {
    pub fn new(file: &Elf, recorded_path: &Path, search: &Search) -> Self {
        let mut neighbours = search.places(recorded_path);
        neighbours.push(file.path.clone());
        Self { neighbours, search: search.clone(), package: OnceLock::new() }
    }

    /// The scopes of a unit that was split, or a warning if they are not to be found.
    pub fn scopes(
        &self,
        skeleton: UnitRef<Slice>,
        allowance: &Allowance,
    ) -> Result<Option<Scopes>, String> {
        let name = skeleton.dwo_name().ok().flatten().and_then(|it| skeleton.attr_string(it).ok());
        let Some(name) = name.map(text) else { return Ok(None) };
        let path = Path::new(&skeleton.comp_dir.map(text).unwrap_or_default()).join(name);
        let scopes = self
            .in_package(skeleton, allowance)
            .or_else(|| self.in_own_file(skeleton, &path, allowance));
        scopes.map(Some).ok_or_else(|| {
            format!("{} is missing or was rebuilt: inlined calls are not known", path.display())
        })
    }

    fn in_package(&self, skeleton: UnitRef<Slice>, allowance: &Allowance) -> Option<Scopes> {
        let package = self.package.get_or_init(|| self.read_package(allowance)).as_ref()?;
        let package = package.borrow(sections::slice, sections::slice(&None)).ok()?;
        read(&package.find_cu(skeleton.dwo_id?, skeleton.dwarf).ok()??, skeleton, allowance)
    }

    fn read_package(&self, allowance: &Allowance) -> Option<Package> {
        let file = self.neighbours.iter().find_map(|binary| {
            let mut path = binary.clone().into_os_string();
            path.push(".dwp");
            Elf::open(path.as_ref()).ok()
        })?;
        allowance.add(&file.bytes);
        let section = |id: SectionId| Ok(sections::contents(&file, id.dwo_name()));
        Package::load::<_, gimli::Error>(section).ok()
    }

    fn in_own_file(
        &self,
        skeleton: UnitRef<Slice>,
        path: &Path,
        allowance: &Allowance,
    ) -> Option<Scopes> {
        let name = path.file_name()?;
        let beside = self.neighbours.iter().map(|binary| binary.with_file_name(name));
        self.search.places(path).into_iter().chain(beside).find_map(|path| {
            let file = Elf::open(&path).ok()?;
            allowance.add(&file.bytes);
            let sections = Sections::read_split(&file);
            let mut dwarf = sections.dwarf();
            dwarf.make_dwo(skeleton.dwarf);
            read(&dwarf, skeleton, allowance)
        })
    }
}

fn read(dwarf: &Dwarf<Slice>, skeleton: UnitRef<Slice>, allowance: &Allowance) -> Option<Scopes> {
    let starts: Vec<_> = unit_starts(dwarf).collect();
    let mut units = starts.iter().filter_map(|&it| unit_without_lines(dwarf, it).ok());
    let mut unit = units.find(|unit| unit.dwo_id == skeleton.dwo_id)?;
    // What the linker had to relocate stayed in the skeleton.
    (unit.low_pc, unit.addr_base) = (skeleton.low_pc, skeleton.addr_base);
    if unit.header.version() < 5 {
        unit.rnglists_base = skeleton.rnglists_base;
    }
    Scopes::read(unit.unit_ref(dwarf), &starts, allowance).ok()
}
