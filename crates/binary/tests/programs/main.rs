//! Binaries from real compilers and linkers, against what LLVM's tools say of them.

mod code;
mod damage;
mod frames;
mod search;
mod symbols;
mod tools;
