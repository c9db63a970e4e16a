//! What an event stands for, by its name.

use crate::names;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Other,
    /// A class that is a pass if it stands where passes do.
    Unknown,
    Compiler,
    Linker,
    FrontEnd,
    BackEnd,
    Optimiser,
    CodeGeneration,
    /// The linker waits here for the threads that run passes.
    Lto,
    ThinLto,
    Header,
    Parsing,
    Template,
    IrGeneration,
    Evaluation,
    /// The legacy manager's work on a module and on a function, and its pass, named in the detail.
    Module,
    Function,
    Legacy,
    Pass,
    Wrapper,
    Analysis,
    /// Of all events of one name, also those that were too short to be written.
    Total,
}

impl Kind {
    pub const COUNT: usize = Self::Total as usize + 1;

    pub fn of(name: &str) -> Self {
        match name {
            "ExecuteCompiler" => Self::Compiler,
            "ExecuteLinker" | "COFF link" => Self::Linker,
            "Frontend" => Self::FrontEnd,
            "Backend" => Self::BackEnd,
            "Optimizer" | "PerFunctionPasses" | "PerModulePasses" | "opt" => Self::Optimiser,
            "CodeGenPasses" | "codegen" => Self::CodeGeneration,
            "LTO" => Self::Lto,
            "Run ThinLTO" => Self::ThinLto,
            "Source" => Self::Header,
            "InstantiateClass" | "InstantiateFunction" => Self::Template,
            "CodeGen Function"
            | "DebugType"
            | "DebugFunction"
            | "DebugGlobalVariable"
            | "DebugConstGlobalVariable" => Self::IrGeneration,
            "ParseClass"
            | "ParseTemplate"
            | "ParseFunctionDefinition"
            | "ParseDeclarationOrFunctionDefinition"
            | "PerformPendingInstantiations"
            | "CheckConstraintSatisfaction" => Self::Parsing,
            "isIntegerConstantExpr" | "isPotentialConstantExpr" => Self::Evaluation,
            "OptModule" => Self::Module,
            "OptFunction" => Self::Function,
            "RunPass" | "RunLoopPass" => Self::Legacy,
            "Verifier" => Self::Other,
            _ if name.starts_with("Total ") => Self::Total,
            _ if name.starts_with("Evaluate") => Self::Evaluation,
            _ if names::is_wrapper(name) => Self::Wrapper,
            _ if names::is_analysis(name) => Self::Analysis,
            _ if names::is_new_pass(name) => Self::Pass,
            _ if names::is_class(name) => Self::Unknown,
            _ => Self::Other,
        }
    }

    /// Whether no other program's trace is likely to have it.
    pub fn is_of_compiler(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Compiler
                | Linker
                | FrontEnd
                | BackEnd
                | Header
                | Parsing
                | Template
                | Module
                | Function
                | Legacy
                | Pass
                | Wrapper
        )
    }
}

pub fn runs_on_module(wrapper: &[u8]) -> bool {
    wrapper.starts_with(b"Module") || wrapper.starts_with(b"PassManager<llvm::Module")
}

/// The function that a pass of the new manager ran on. The detail is a function, a group of them
/// in brackets, a loop, or the module.
pub fn function_in(detail: &[u8]) -> Option<&[u8]> {
    const BEFORE_FUNCTION: &[u8] = b" in function ";
    match detail {
        [] | b"[module]" | b"<unnamed loop>" => None,
        [b'(', only @ .., b')'] if memchr::memchr(b',', only).is_none() => Some(only),
        [b'l', b'o', b'o', b'p', b' ', ..] => {
            let at = detail.windows(BEFORE_FUNCTION.len()).position(|it| it == BEFORE_FUNCTION)?;
            Some(&detail[at + BEFORE_FUNCTION.len()..])
        }
        _ => Some(detail),
    }
}
