//! Finds a frame's caller from registers, a copy of the stack, and DWARF call frame information.
//!
//! It never guesses. Where there is no table the stack ends, because a frame pointer that the code
//! did not keep would name a wrong caller.

mod registers;
mod step;
mod tables;

pub use registers::Registers;
pub use step::{Memory, Step};
pub use tables::Tables;
