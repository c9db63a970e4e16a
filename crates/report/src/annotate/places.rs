//! How an instruction and its place in the source are worded.

use llheat_binary::annotation::{Place, Row};
use llheat_model::file_name;

/// Such as `parse.c:12`.
pub fn position(place: &Place) -> String {
    let file = place.file.as_deref().map_or("?", file_name);
    place.line.map_or_else(|| format!("{file}, no line"), |line| format!("{file}:{line}"))
}

/// Such as `hash < lookup (table.c:30) < main (main.c:8)`. Empty for code that was not inlined.
pub fn inline_chain(frames: &[Place]) -> String {
    let [innermost, callers @ ..] = frames else { return String::new() };
    let calls =
        callers.iter().map(|caller| format!(" < {} ({})", short_name(caller), position(caller)));
    if callers.is_empty() {
        String::new()
    } else {
        short_name(innermost).to_owned() + &calls.collect::<String>()
    }
}

/// The instruction, with the name of what it calls.
pub fn instruction(row: &Row) -> String {
    match &row.target {
        Some(target) => format!("{}  <{}>", row.instruction, target.short),
        None => row.instruction.clone(),
    }
}

pub fn short_name(place: &Place) -> &str {
    place.function.as_ref().map_or("?", |name| &name.short)
}

pub fn loop_name(index: usize) -> String {
    format!("L{}", index + 1)
}
