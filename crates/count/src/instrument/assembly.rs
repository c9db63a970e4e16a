//! Counting in x86-64 assembly.
//!
//! To the optimiser each of these is one instruction. It does not merge them, hold them against
//! inlining or reshape a loop around them, and no signal handler can come within an addition.

use crate::trip_record::{INHERITED, LONGEST, SHORT_TRIPS, SHORTEST};

/// Of a call that changes nothing that the program can see.
pub const APART: &str = r#"nounwind willreturn inaccessiblememonly "call-inline-cost"="0""#;

/// `slab` is an operand with its type. `word` and `amount` are numbers or `i64` values.
pub fn addition(slab: &str, word: &str, amount: &str) -> String {
    let mut operands = vec![slab.to_owned()];
    let mut register = |value| {
        operands.push(format!("i64 {value}"));
        format!("${}", operands.len() - 1)
    };
    let place = match word.parse::<u64>() {
        Ok(word) => format!("{}($0)", 8 * word),
        Err(_) => format!("($0,{},8)", register(word)),
    };
    let instruction = match amount {
        "1" => format!("incq {place}"),
        _ => format!("addq {}, {place}", register(amount)),
    };
    let (constraints, operands) = ("r,".repeat(operands.len()), operands.join(", "));
    format!(r#"call void asm sideeffect "{instruction}", "{constraints}~{{flags}}"({operands})"#)
}

/// Gives `value` plus one.
pub fn increment(value: &str) -> String {
    let attributes = r#"nounwind willreturn readnone "call-inline-cost"="0""#;
    format!(r#"call i64 asm "incq $0", "=r,0,~{{flags}}"(i64 {value}) {attributes}"#)
}

/// Does what `llheat.file` in helpers.ll does. Its result is of no use.
pub fn filing(slab: &str, record: usize, trip: &str, may_fork: bool) -> String {
    // $0 becomes the bucket, $1 is the trip and $2 the slab.
    let [buckets, longest, shortest] = [0, LONGEST, SHORTEST].map(|word| 8 * (record + word));
    let unless_inherited = match may_fork {
        true => format!("bsrq $1, $0; cmpq $$55, $0; movq $${INHERITED}, $0; jae 4f; "),
        false => String::new(),
    };
    // The first long trip, less one, has bit 4 as its highest.
    let bucket_of_bit_0 = SHORT_TRIPS - 4;
    let code = format!(
        "movq $1, $0; cmpq $${SHORT_TRIPS}, $1; jb 4f; \
         {unless_inherited}\
         cmpq $1, {longest}($2); jae 2f; movq $1, {longest}($2); \
         2: movq $1, $0; notq $0; cmpq $0, {shortest}($2); jae 3f; movq $0, {shortest}($2); \
         3: leaq -1($1), $0; bsrq $0, $0; addq $${bucket_of_bit_0}, $0; \
         4: incq {buckets}($2,$0,8)"
    );
    format!(r#"call i64 asm sideeffect "{code}", "=&r,r,r,~{{flags}}"(i64 {trip}, {slab})"#)
}
