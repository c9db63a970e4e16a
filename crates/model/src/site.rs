//! Where a row's code is.

use std::sync::Arc;

use llheat_ir::{Function, Position};

use crate::{Caller, CompileUnit, names};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    pub program: Arc<str>,
    /// Demangled.
    pub function: Arc<str>,
    pub symbol: Arc<str>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub is_system: bool,
    /// Whether it is counted in machine code.
    pub is_machine: bool,
}

impl Site {
    pub fn of_function(program: &Arc<str>, unit: &CompileUnit, function: &Function) -> Self {
        let unplaced = Self {
            program: program.clone(),
            function: names::demangle(&function.symbol).into(),
            symbol: function.symbol.as_str().into(),
            file: None,
            line: None,
            column: None,
            // All of a Rust workspace has positions.
            is_system: unit.is_rust,
            is_machine: unit.is_machine,
        };
        unplaced.at(unit, function.position)
    }

    /// Another place in the same function. Without a position, only the file is known.
    pub fn at(&self, unit: &CompileUnit, position: Option<Position>) -> Self {
        let file = position.map(|at| &unit.files[at.file.0 as usize]);
        Self {
            program: self.program.clone(),
            function: self.function.clone(),
            symbol: self.symbol.clone(),
            file: file.map(|file| file.path.clone()).or_else(|| self.file.clone()),
            line: position.map(|at| at.line),
            column: position.map(|at| at.column).filter(|&column| column != 0),
            is_system: file.map_or(self.is_system, |file| file.is_system),
            is_machine: self.is_machine,
        }
    }

    /// The same place, as part of a function that was inlined here.
    pub fn in_function(&self, symbol: &str) -> Self {
        Self { function: names::demangle(symbol).into(), symbol: symbol.into(), ..self.clone() }
    }

    pub fn of_caller(&self, caller: &Caller) -> Self {
        Self {
            file: Some(caller.file.clone()),
            line: Some(caller.line),
            column: Some(caller.column).filter(|&column| column != 0),
            is_system: false,
            ..self.in_function(&caller.symbol)
        }
    }

    /// Source order, program by program.
    pub fn order(&self) -> impl Ord + '_ {
        (&self.program, &self.file, self.line, self.column, &self.symbol)
    }
}
