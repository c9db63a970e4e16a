//! Runs a compiler just far enough to apply a profile, and takes the IR from there.

mod clang;
pub(crate) mod dump;

pub use clang::Rerun;

/// Which part of the compiler applies a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    FrontEnd,
    Ir,
    Sample,
}

pub struct Annotated {
    /// As text.
    pub ir: Vec<u8>,
    /// Whether passes changed the code before the profile was applied.
    pub is_simplified: bool,
}
