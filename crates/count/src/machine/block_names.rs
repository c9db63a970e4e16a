//! Prepares flang's IR for machine counts, with no change to the code that is made of it.
//!
//! The comments in assembly lead back only to blocks that have names, and flang gives none. Nor
//! does it ask for the duplication factors that tell an unrolled loop's step.

use llheat_ir::text::{self, Error};
use llheat_model::{Body, ControlFlow, Loops};
use memchr::memmem;
use rustc_hash::FxHashMap;

const UNIT: &[u8] = b"!DICompileUnit(";

/// A loop that tests at its top gets the names that clang gives to a `for`.
pub fn add(ir: &[u8]) -> Result<Vec<u8>, Error> {
    let (module, layout) = text::read_with_layout(ir)?;
    let (mut named, mut done) = (Vec::with_capacity(ir.len() * 9 / 8), 0);
    for (function, place) in module.functions.iter().zip(&layout.functions) {
        let mut stems = vec!["block"; function.blocks.len()];
        for written in Loops::new(function, &ControlFlow::new(function)).list {
            if let Body::AfterTest(body) = written.body {
                (stems[written.header], stems[body]) = ("for.cond", "for.body");
            }
        }
        // The entry has no label to carry a name.
        let blocks = function.blocks.iter().zip(stems).skip(1);
        let stems: FxHashMap<_, _> =
            blocks.map(|(block, stem)| (block.name.as_bytes(), stem)).collect();
        let mut at = place.header.end;
        while at < place.closing_brace {
            let digits = ir[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            if let Some(stem) =
                stems.get(&ir[at..at + digits]).filter(|_| b"%\n".contains(&ir[at - 1]))
            {
                named.extend([&ir[done..at], stem.as_bytes()].concat());
                done = at;
            }
            at += digits.max(1);
        }
    }
    if let Some(at) = memmem::find(&ir[done..], UNIT).map(|at| done + at + UNIT.len()) {
        named.extend([&ir[done..at], b"debugInfoForProfiling: true, "].concat());
        done = at;
    }
    named.extend(&ir[done..]);
    Ok(named)
}
