//! Times as they are summed.

use std::iter;
use std::ops::{Add, AddAssign};

use crate::{Part, Time};

const IN_A_SECOND: f64 = 1e9;
/// A time beyond this many seconds is damage.
const LONGEST: f64 = 1e8;

/// Whole nanoseconds, so that sums are exact in any order; as floats, so that none overflows.
/// What is unknown is NaN, and so makes every sum with it unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Nanos {
    pub wall: f64,
    pub user: f64,
    pub system: f64,
}

/// `None` for what cannot be a time.
pub(crate) fn parse_seconds(text: &str) -> Option<f64> {
    let seconds = text.parse().ok().filter(|seconds: &f64| seconds.abs() <= LONGEST)?;
    // The difference of two readings of a clock can come out just below zero.
    Some((seconds.max(0.0) * IN_A_SECOND).round())
}

pub(crate) fn seconds(nanos: f64) -> f64 {
    nanos / IN_A_SECOND
}

pub(crate) fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Nanos {
    pub fn of_wall(wall: f64) -> Self {
        Self { wall, user: f64::NAN, system: f64::NAN }
    }

    fn zip(self, other: Self, join: fn(f64, f64) -> f64) -> Self {
        Self {
            wall: join(self.wall, other.wall),
            user: join(self.user, other.user),
            system: join(self.system, other.system),
        }
    }

    /// Never below zero, which rounded rows could otherwise reach.
    pub fn less(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { 0.0 } else { a - b })
    }

    pub fn at_least(self, other: Self) -> Self {
        self + other.less(self)
    }

    pub fn time(self) -> Time {
        let known = |nanos: f64| (!nanos.is_nan()).then(|| seconds(nanos));
        Time { wall: known(self.wall), user: known(self.user), system: known(self.system) }
    }

    pub fn part(self, name: &str, whole: Self) -> Part {
        Part { name: name.into(), time: self.time(), share: share(self.wall, whole.wall) }
    }
}

impl Add for Nanos {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl AddAssign for Nanos {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl iter::Sum for Nanos {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self::default(), Add::add)
    }
}
