//! Turns the labels that a function's terminators name into the numbers of blocks.

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::instruction::Target;
use super::lexer;
use crate::Function;

/// `targets` are the successors of all blocks, in order. `end` is the offset of the closing brace.
pub(super) fn link(function: &mut Function, targets: &[Target], end: usize) -> Result<(), Fault> {
    let Function { symbol, blocks, .. } = function;
    if blocks.is_empty() {
        return Err(Fault::new(end, format!("@{symbol} has no blocks")));
    }
    let mut numbers = FxHashMap::with_capacity_and_hasher(blocks.len(), Default::default());
    for (number, block) in blocks.iter().enumerate() {
        if numbers.insert(block.name.as_bytes(), number as u32).is_some() {
            return Err(Fault::new(end, format!("@{symbol} has two blocks %{}", block.name)));
        }
    }
    let find = |(name, place): &Target| {
        let name = lexer::unescape(name);
        match numbers.get(name.as_bytes()) {
            Some(0) => Err(Fault::new(place.start, "nothing may branch to the entry block")),
            Some(&number) => Ok(number),
            None => Err(Fault::new(place.start, format!("@{symbol} has no block %{name}"))),
        }
    };
    let found = targets.iter().map(find).collect::<Result<Vec<u32>, Fault>>()?;
    let slots = blocks.iter_mut().flat_map(|block| &mut block.terminator.successors);
    slots.zip(found).for_each(|(slot, number)| *slot = number);
    Ok(())
}
