//! Where a row's code is.

use std::sync::Arc;

use llheat_ir::Position;
use llheat_outline::Unit;

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub program: Arc<str>,
    /// Demangled.
    pub function: Arc<str>,
    pub symbol: Arc<str>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub is_system: bool,
}

impl Site {
    /// Another place in the same function.
    pub(crate) fn at(&self, unit: &Unit, position: Option<Position>) -> Self {
        let file = position.map(|at| &unit.files[at.file.0 as usize]);
        Self {
            program: self.program.clone(),
            function: self.function.clone(),
            symbol: self.symbol.clone(),
            file: file.map(|file| file.path.clone()),
            line: position.map(|at| at.line),
            column: position.map(|at| at.column).filter(|&column| column != 0),
            is_system: file.map_or(self.is_system, |file| file.is_system),
        }
    }

    /// Source order, program by program.
    pub fn order(&self) -> impl Ord + '_ {
        (&self.program, &self.file, self.line, self.column, &self.symbol)
    }
}
