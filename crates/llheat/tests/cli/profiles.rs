//! LLVM's profiles as inputs.
