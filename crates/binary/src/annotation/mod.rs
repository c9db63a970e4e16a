//! A function's instructions with their shares of a profile, their loops and their source lines.

mod lines;
mod loops;
mod regions;

use std::ops::AddAssign;
use std::path::PathBuf;
use std::sync::Arc;

pub use lines::{Level, LineRow};
pub use loops::Loop;
pub(crate) use loops::skeletons;
pub use regions::Region;

use llheat_flow::{Dominators, Forest};

use crate::code::{Blocks, Code, Control, Destination, Instruction};
use crate::{Binary, Frame, Function, LinkAddress, Syntax};

/// Some samples. Shares go by their periods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heat {
    /// Means nothing unless the profile counts samples.
    pub samples: u64,
    /// In the profile's unit.
    pub period: u64,
}

impl Heat {
    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    pub fn share_of(self, whole: Heat) -> f64 {
        self.period as f64 / whole.period.max(1) as f64
    }
}

impl AddAssign for Heat {
    fn add_assign(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.period = self.period.saturating_add(other.period);
    }
}

impl std::iter::Sum for Heat {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|heat| sum += heat);
        sum
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// `None` in stripped code.
    pub symbol: Option<String>,
    /// Demangled.
    pub full: String,
    /// Without template arguments and parameters.
    pub short: String,
}

/// What a binary cannot tell by itself.
pub trait Surroundings {
    fn name(&mut self, symbol: &str) -> Arc<Name>;
    fn function_name(&mut self, binary: &Binary, function: &Function) -> Arc<Name>;
    fn source_line(&mut self, binary: &Binary, file: &str, line: u32) -> Option<Arc<str>>;
}

/// One frame of an instruction's inline chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub function: Option<Arc<Name>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The text of the line, if the file is at hand.
    pub source: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub address: LinkAddress,
    pub instruction: String,
    /// The function or variable that it refers to.
    pub target: Option<Arc<Name>>,
    /// The row of this function that it jumps to.
    pub jump: Option<usize>,
    /// The innermost loop that it is in, as an index into the annotation's.
    pub in_loop: Option<usize>,
    pub heat: Heat,
    /// Innermost first. Empty without debug information.
    pub frames: Arc<[Place]>,
}

#[derive(Clone, Debug)]
pub struct Annotation {
    pub name: Arc<Name>,
    /// As it was when it ran.
    pub binary: PathBuf,
    /// The function's own samples, and those of the whole profile.
    pub heat: Heat,
    pub profile: Heat,
    /// All instructions, by address.
    pub rows: Vec<Row>,
    /// Each before those nested in it.
    pub loops: Vec<Loop>,
    /// Whether its heat is exact counts and not samples. An address is then the number of a row.
    pub is_counted: bool,
    /// Loops through a jump whose targets are not known are missing.
    pub may_lack_loops: bool,
    /// Irreducible loops nest past the limit, and the deeper ones are part of those around them.
    pub lacks_deep_loops: bool,
}

impl Annotation {
    /// `samples` are those in `function`. `None` if its code cannot be decoded.
    pub fn new(
        binary: &Binary,
        function: &Function,
        samples: &[(LinkAddress, Heat)],
        profile: Heat,
        syntax: Syntax,
        surroundings: &mut dyn Surroundings,
    ) -> Option<Self> {
        let code = Code::decode(binary, function, Some(syntax))?;
        let mut rows = rows(binary, &code, surroundings);
        samples.iter().for_each(|&(address, heat)| rows[code.holding(address)].heat += heat);
        let blocks = Blocks::new(binary, &code);
        let forest = Forest::new(&blocks.graph, &Dominators::new(&blocks.graph));
        Some(Self {
            name: surroundings.function_name(binary, function),
            binary: binary.recorded_path().into(),
            heat: heat_of(&rows),
            profile,
            loops: loops::mark(&blocks, &forest, &mut rows),
            is_counted: false,
            lacks_deep_loops: forest.is_pruned(),
            may_lack_loops: blocks.has_unknown_jumps,
            rows,
        })
    }

    /// How a row is named to people and programs.
    pub fn address(&self, row: usize) -> String {
        if self.is_counted { row.to_string() } else { self.rows[row].address.to_string() }
    }

    /// As a fraction of the function.
    pub fn share(&self, heat: Heat) -> f64 {
        heat.share_of(self.heat)
    }

    pub fn has_lines(&self) -> bool {
        self.rows.iter().any(|row| !row.frames.is_empty())
    }
}

fn heat_of(rows: &[Row]) -> Heat {
    rows.iter().map(|row| row.heat).sum()
}

fn rows(binary: &Binary, code: &Code, surroundings: &mut dyn Surroundings) -> Vec<Row> {
    let mut last: (Vec<Frame>, Arc<[Place]>) = Default::default();
    let row = |instruction: &Instruction| {
        let address = LinkAddress(instruction.address);
        let frames = binary.frames(address);
        if frames != last.0 {
            let places = frames.iter().map(|frame| place(binary, frame, surroundings)).collect();
            last = (frames, places);
        }
        let jump = match instruction.control {
            Control::Jump(Destination::Address(to)) | Control::Branch(to) => code.starting_at(to),
            _ => None,
        };
        Row {
            address,
            instruction: instruction.text.clone(),
            target: if jump.is_some() { None } else { target(binary, instruction, surroundings) },
            jump,
            in_loop: None,
            heat: Heat::default(),
            frames: last.1.clone(),
        }
    };
    code.instructions.iter().map(row).collect()
}

fn place(binary: &Binary, frame: &Frame, surroundings: &mut dyn Surroundings) -> Place {
    let position = frame.file.zip(frame.line);
    Place {
        function: frame.symbol.map(|symbol| surroundings.name(symbol)),
        file: frame.file.map(Arc::from),
        line: frame.line,
        column: frame.column,
        source: position.and_then(|(file, line)| surroundings.source_line(binary, file, line)),
    }
}

fn target(
    binary: &Binary,
    instruction: &Instruction,
    surroundings: &mut dyn Surroundings,
) -> Option<Arc<Name>> {
    let function = match (instruction.control.destination(), instruction.operand.map(LinkAddress)) {
        (Some(Destination::Address(address)), _) => binary.function_at(LinkAddress(address))?,
        (_, operand) => {
            match binary.symbol_in_slot(operand?).or_else(|| binary.variable_at(operand?)) {
                Some(symbol) => return Some(surroundings.name(symbol)),
                None => binary.function_starting_at(operand?)?,
            }
        }
    };
    Some(surroundings.function_name(binary, &function))
}
