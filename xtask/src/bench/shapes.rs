//! IR for one very large function, of the shapes that make slow algorithms show.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// So many blocks, in a row of if-else statements.
    Diamonds,
    /// So many loops, each inside the last.
    Nest,
    /// An interpreter's loop around a switch of so many cases.
    Dispatch,
    /// So many blocks, each of which may jump to any. No compiler makes this, and llheat's limits
    /// on work end it. Its counts never add up.
    Tangle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Absent,
    /// Its counts add up.
    Sound,
    /// Each count is up to a tenth too high, so that all must be repaired.
    Noisy,
}

impl Profile {
    pub const ALL: [Self; 3] = [Self::Absent, Self::Sound, Self::Noisy];
}

/// A number below `end` that looks random, and is the same in every run.
fn scrambled(seed: impl Hash, end: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(seed) as usize % end
}

pub fn module(shape: Shape, size: usize, profile: Profile) -> String {
    let has_profile = profile != Profile::Absent;
    let noise = |count: usize| if profile == Profile::Noisy { count / 10 } else { 0 };
    let mut metadata = String::from("!0 = !{!\"function_entry_count\", i64 1000}\n");
    let mut nodes = 0;
    let mut weights = |counts: &mut dyn Iterator<Item = usize>| {
        nodes += 1;
        let counts = counts.map(|count| count + scrambled((nodes, count), noise(count) + 1));
        let list: String = counts.map(|count| format!(", i32 {count}")).collect();
        _ = writeln!(metadata, "!{nodes} = !{{!\"branch_weights\"{list}}}");
        if has_profile { format!(", !prof !{nodes}") } else { String::new() }
    };
    let entry = if has_profile { " !prof !0" } else { "" };
    let mut ir = format!("define void @f(i1 %c, i32 %n){entry} {{\nentry:\n  br label %a0\n");
    match shape {
        Shape::Diamonds => {
            for at in 0..size / 3 {
                let (profile, next) =
                    (weights(&mut [at % 1000, 1000 - at % 1000].into_iter()), at + 1);
                _ = writeln!(ir, "a{at}:\n  br i1 %c, label %b{at}, label %c{at}{profile}");
                _ = writeln!(ir, "b{at}:\n  br label %a{next}\nc{at}:\n  br label %a{next}");
            }
            _ = writeln!(ir, "a{}:\n  ret void", size / 3);
        }
        Shape::Nest => {
            for at in 0..size {
                let entries = 1000 + at;
                let profile = weights(&mut [entries + 1, entries].into_iter());
                _ = writeln!(ir, "a{at}:\n  br i1 %c, label %a{}, label %b{at}{profile}", at + 1);
            }
            _ = writeln!(ir, "a{size}:\n  br label %a{}", size - 1);
            (1..size).rev().for_each(|at| _ = writeln!(ir, "b{at}:\n  br label %a{}", at - 1));
            ir += "b0:\n  ret void\n";
        }
        Shape::Dispatch => {
            let cases: String =
                (0..size).map(|at| format!("    i32 {at}, label %b{at}\n")).collect();
            let profile = weights(&mut [1000].into_iter().chain(0..size));
            _ = writeln!(ir, "a0:\n  switch i32 %n, label %end [\n{cases}  ]{profile}");
            (0..size).for_each(|at| _ = writeln!(ir, "b{at}:\n  br label %a0"));
            ir += "end:\n  ret void\n";
        }
        Shape::Tangle => {
            for at in 0..size {
                let profile = weights(&mut (0..2).map(|side| 1 + scrambled((at, side), 100_000)));
                let (next, any) = (at + 1, scrambled(at, size));
                _ = writeln!(ir, "a{at}:\n  br i1 %c, label %a{next}, label %a{any}{profile}");
            }
            _ = writeln!(ir, "a{size}:\n  ret void");
        }
    }
    ir + "}\n" + if has_profile { &metadata } else { "" }
}
