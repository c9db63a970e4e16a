//! The cost of an arc as a convex function of its flow, with a bend at its floor and its ideal.

use crate::Edge;

/// More room than any flow can use, and still safe to add a flow to.
pub(super) const ENDLESS: i128 = 1 << 126;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Along,
    Against,
}

impl Direction {
    pub fn reversed(self) -> Self {
        if self == Self::Along { Self::Against } else { Self::Along }
    }

    /// What pushing `amount` in this direction adds to an arc's flow.
    pub fn signed(self, amount: i128) -> i128 {
        if self == Self::Along { amount } else { -amount }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub arc: Edge,
    pub direction: Direction,
}

/// The cost of each unit pushed along a step or a path, and how far either way that cost holds.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub slope: i128,
    pub ahead: i128,
    pub behind: i128,
}

impl Stretch {
    pub fn reversed(self) -> Self {
        Self { slope: -self.slope, ahead: self.behind, behind: self.ahead }
    }

    pub fn after(self, pushed: i128) -> Self {
        Self { slope: self.slope, ahead: self.ahead - pushed, behind: self.behind + pushed }
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            slope: self.slope + next.slope,
            ahead: self.ahead.min(next.ahead),
            behind: self.behind.min(next.behind),
        }
    }
}

pub(super) struct Arc {
    pub flow: i128,
    pub floor: i128,
    pub ideal: i128,
    pub up: u64,
    pub down: u64,
}

impl Arc {
    /// The stretch that a push from the present flow would move into. Each unit below the floor
    /// costs `penalty`.
    pub fn stretch(&self, direction: Direction, penalty: i128) -> Stretch {
        let Self { flow, floor, ideal, .. } = *self;
        let lower_end = flow - i128::from(direction == Direction::Against);
        let along = if lower_end >= ideal {
            Stretch { slope: self.up.into(), ahead: ENDLESS, behind: flow - ideal }
        } else if lower_end >= floor {
            Stretch { slope: -i128::from(self.down), ahead: ideal - flow, behind: flow - floor }
        } else {
            Stretch { slope: -penalty, ahead: floor - flow, behind: ENDLESS }
        };
        if direction == Direction::Along { along } else { along.reversed() }
    }
}
