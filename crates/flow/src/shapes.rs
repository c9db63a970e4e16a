//! Large graphs for the tests, in the shapes that compilers make.

use crate::{Graph, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Diamonds,
    /// Each diamond can also go to the exit.
    EarlyExits,
    Nest,
    /// Each loop can also go to the exit.
    NestWithBreaks,
    /// Each loop can also continue any loop around it.
    NestWithContinues,
    /// A switch at the entry leads into every loop.
    NestWithJumpsIn,
    Dispatch,
    /// Each handler can also go on to a later one.
    DispatchWithSharing,
    /// Branches, short circuits and loops with breaks, nested at random.
    Structured,
}

impl Shape {
    pub const ALL: [Shape; 9] = [
        Self::Diamonds,
        Self::EarlyExits,
        Self::Nest,
        Self::NestWithBreaks,
        Self::NestWithContinues,
        Self::NestWithJumpsIn,
        Self::Dispatch,
        Self::DispatchWithSharing,
        Self::Structured,
    ];
}

/// A graph of `size` diamonds, loops, handlers or statements. Its last node is its only exit.
pub fn build(shape: Shape, size: u32) -> Graph {
    let mut random = fastrand::Rng::with_seed(size.into());
    let mut ends = Vec::new();
    let exit;
    match shape {
        Shape::Diamonds | Shape::EarlyExits => {
            exit = 3 * size;
            for top in (0..exit).step_by(3) {
                ends.extend([top + 1, top + 2].map(|arm| [(top, arm), (arm, top + 3)]).concat());
                ends.extend((shape == Shape::EarlyExits).then_some((top + 1, exit)));
            }
        }
        Shape::Nest | Shape::NestWithBreaks | Shape::NestWithContinues | Shape::NestWithJumpsIn => {
            exit = 2 * size + 1;
            ends.extend((0..exit).map(|at| (at, at + 1)));
            for header in 1..=size {
                let latch = exit - header;
                ends.push((latch, header));
                ends.extend(match shape {
                    Shape::NestWithBreaks => Some((header, exit)),
                    Shape::NestWithContinues => Some((latch, random.u32(1..=header))),
                    Shape::NestWithJumpsIn => Some((0, latch)),
                    _ => None,
                });
            }
        }
        Shape::Dispatch | Shape::DispatchWithSharing => {
            exit = size + 2;
            ends.extend([(0, 1), (1, exit)]);
            for handler in 2..exit {
                ends.extend([(1, handler), (handler, 1)]);
                if shape == Shape::DispatchWithSharing && handler + 1 < exit {
                    ends.push((handler, random.u32(handler + 1..exit)));
                }
            }
        }
        Shape::Structured => exit = structured(size, &mut random, &mut ends),
    }
    let ends = ends.into_iter().map(|(source, target)| (Node(source), Node(target)));
    Graph::new(exit as usize + 1, ends.collect())
}

/// Returns the exit.
fn structured(size: u32, random: &mut fastrand::Rng, ends: &mut Vec<(u32, u32)>) -> u32 {
    let exit = 2 * size + 1;
    let mut fresh = 1;
    // The statements still to write: their first node, what follows, and where a `break` goes.
    let mut work = vec![(0, exit, exit, size)];
    while let Some((start, end, outside, size)) = work.pop() {
        if size == 0 {
            ends.push((start, end));
            continue;
        }
        let (inner, next) = (fresh, fresh + 1);
        fresh += 2;
        let inner_size = random.u32(..size.min(30));
        work.push((next, end, outside, size - 1 - inner_size));
        ends.extend([(start, inner), (start, next)]);
        match random.u32(..5) {
            0 => work.push((inner, start, next, inner_size)),
            1 => work.push((inner, outside, outside, inner_size)),
            kind => {
                ends.extend((kind == 2).then_some((inner, next)));
                work.push((inner, next, outside, inner_size));
            }
        }
    }
    exit
}
