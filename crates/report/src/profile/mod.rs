//! How the functions of an LLVM profile are shown.
