//! Finds the calls that never return. What follows one is unrelated code, and an edge to it would
//! make up loops.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Code, Control, Destination, callee_symbol};
use crate::{Binary, LinkAddress};

/// A function that only reports an error is short, and longer ones are not worth decoding.
const MAX_DECODED_BYTES: u64 = 1024;

/// Those that are in other files, or end in a jump.
const NAMES: &[&str] = &[
    "_Exit",
    "_Unwind_Resume",
    "_ZSt9terminatev",
    "__assert_fail",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_unexpected",
    "__cxa_rethrow",
    "__cxa_throw",
    "__cxa_throw_bad_array_new_length",
    "__longjmp_chk",
    "__stack_chk_fail",
    "_exit",
    "_longjmp",
    "abort",
    "exit",
    "longjmp",
    "pthread_exit",
    "siglongjmp",
];
const PARTS_OF_NAMES: &[&str] = &[
    "__throw_",
    "__glibcxx_assert_fail",
    "4core9panicking",
    "4llvm18report_fatal_error",
    "4llvm22report_bad_alloc_error",
    "4llvm25llvm_unreachable_internal",
];

/// What is known of a binary's callees. Many functions call the same ones.
#[derive(Default)]
pub struct EndlessCalls(Mutex<FxHashMap<u64, bool>>);

pub fn is_endless(binary: &Binary, callee: Destination) -> bool {
    let (Destination::Address(key) | Destination::Slot(key)) = callee else { return false };
    let known = || binary.endless_calls.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&is_endless) = known().get(&key) {
        return is_endless;
    }
    let is_endless = callee_symbol(binary, callee).is_some_and(is_endless_name)
        || has_no_way_out(binary, callee).unwrap_or(false);
    known().insert(key, is_endless);
    is_endless
}

fn is_endless_name(symbol: &str) -> bool {
    NAMES.contains(&symbol) || PARTS_OF_NAMES.iter().any(|part| symbol.contains(part))
}

fn has_no_way_out(binary: &Binary, callee: Destination) -> Option<bool> {
    let address = match callee {
        Destination::Address(address) => address,
        Destination::Slot(slot) => binary.relocated(slot)?,
        _ => return None,
    };
    let function = binary.function_starting_at(LinkAddress(address))?;
    if function.addresses.end.0 - address > MAX_DECODED_BYTES {
        return None;
    }
    let code = Code::decode(binary, &function, None)?;
    let leaves = |control| match control {
        Control::Jump(Destination::Address(to)) | Control::Branch(to) => {
            !code.addresses.contains(&to)
        }
        Control::Jump(_) | Control::Return => true,
        Control::Next | Control::Call(_) | Control::Trap => false,
    };
    // Assembly may run on into the next function.
    let last = code.instructions.iter().rfind(|it| !it.is_padding)?;
    Some(last.control != Control::Next && !code.instructions.iter().any(|it| leaves(it.control)))
}
