//! Non-negative floating-point numbers that neither overflow nor underflow.
//!
//! Nested loops multiply their trip counts, which soon leaves the range of `f64`. The mantissa has
//! 11 bits more than an `f64`'s, so a result that should be 1 or 32 nearly always rounds to that.

use std::ops::{Add, AddAssign, Div, Mul};

/// `mantissa` × 2^`exponent`. The mantissa's top bit is set, except in zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Magnitude {
    // First, so that the derived order is the numeric one.
    exponent: i64,
    mantissa: u64,
}

impl Magnitude {
    pub const ZERO: Self = Self { exponent: i64::MIN, mantissa: 0 };
    pub const ONE: Self = Self { exponent: -63, mantissa: 1 << 63 };

    /// Negative numbers and NaN become zero, and infinity becomes `f64::MAX`.
    pub fn from_f64(value: f64) -> Self {
        if value.is_nan() || value <= 0.0 {
            return Self::ZERO;
        }
        let bits = value.min(f64::MAX).to_bits();
        let (biased, fraction) = ((bits >> 52) as i64, bits & ((1 << 52) - 1));
        let whole = if biased == 0 { fraction } else { fraction | 1 << 52 };
        let shift = whole.leading_zeros();
        Self { exponent: biased.max(1) - 1075 - i64::from(shift), mantissa: whole << shift }
    }

    /// Gives infinity above the range of `f64` and 0 below it; [`Self::log10`] serves there.
    pub fn to_f64(self) -> f64 {
        // In two steps, because the power alone can be out of range when the product is not.
        let exponent = self.exponent.clamp(-2000, 2000);
        let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
        self.mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2)
    }

    /// Finite for every number but zero.
    pub fn log10(self) -> f64 {
        let leading = self.mantissa as f64 / Self::ONE.mantissa as f64;
        leading.log10() + (self.exponent + 63) as f64 * std::f64::consts::LOG10_2
    }

    pub fn is_zero(self) -> bool {
        self.mantissa == 0
    }

    /// The mantissa and its power of two.
    #[cfg(test)]
    pub(super) fn parts(self) -> (u64, i64) {
        (self.mantissa, if self.is_zero() { 0 } else { self.exponent })
    }

    /// Rounds `wide` × 2^`exponent` to nearest. One of the top two bits of `wide` is set.
    #[inline]
    fn rounded(wide: u128, exponent: i64) -> Self {
        let shift = (wide >> 127) as u32 ^ 1;
        let (wide, exponent) = (wide << shift, exponent + 64 - i64::from(shift));
        let high = (wide >> 64) as u64;
        // Ties go to even: sums meet them often, and would drift upwards otherwise.
        match high.checked_add(u64::from(wide as u64 | (high & 1) > 1 << 63)) {
            Some(mantissa) => Self { exponent, mantissa },
            None => Self { exponent: exponent + 1, mantissa: 1 << 63 },
        }
    }
}

impl Add for Magnitude {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (large, small) =
            if self.exponent < other.exponent { (other, self) } else { (self, other) };
        if small.is_zero() || large.exponent - small.exponent > 64 {
            return large;
        }
        let aligned = (u128::from(small.mantissa) << 63) >> (large.exponent - small.exponent);
        Self::rounded((u128::from(large.mantissa) << 63) + aligned, large.exponent - 63)
    }
}

impl AddAssign for Magnitude {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Magnitude {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::ZERO;
        }
        let product = u128::from(self.mantissa) * u128::from(other.mantissa);
        Self::rounded(product, self.exponent + other.exponent)
    }
}

impl Div for Magnitude {
    type Output = Self;

    /// Panics if `other` is zero.
    #[inline]
    fn div(self, other: Self) -> Self {
        assert!(!other.is_zero(), "division by zero");
        if self.is_zero() {
            return Self::ZERO;
        }
        // Chosen so that the quotient has exactly 64 bits.
        let shift = if self.mantissa < other.mantissa { 64 } else { 63 };
        let divisor = u128::from(other.mantissa);
        let quotient = ((u128::from(self.mantissa) << shift) + divisor / 2) / divisor;
        Self { exponent: self.exponent - other.exponent - shift, mantissa: quotient as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_f64_comes_back() {
        let mut random = fastrand::Rng::with_seed(0);
        let drawn = (0..10_000).map(|_| f64::from_bits(random.u64(..f64::MAX.to_bits())));
        for value in drawn.chain([0.0, 5e-324, f64::MIN_POSITIVE, 1.0, f64::MAX]) {
            assert_eq!(Magnitude::from_f64(value).to_f64(), value);
        }
    }

    #[test]
    fn rounding_can_carry_into_the_exponent() {
        let below_one = Magnitude { exponent: -64, mantissa: u64::MAX };
        assert_eq!(below_one + Magnitude::from_f64(0.75 / 2f64.powi(64)), Magnitude::ONE);
        assert_eq!(below_one / Magnitude::ONE, below_one);
    }

    #[test]
    fn the_range_goes_past_that_of_f64() {
        let large = Magnitude::from_f64(1e300) * Magnitude::from_f64(1e300);
        let small = Magnitude::ONE / large;
        assert_eq!((large.to_f64(), small.to_f64()), (f64::INFINITY, 0.0));
        assert_eq!((large.log10().round(), small.log10().round()), (600.0, -600.0));
        assert_eq!((large * small).to_f64(), 1.0);
        assert!(Magnitude::ZERO < small && small < large);
        assert_eq!(Magnitude::ZERO.log10(), f64::NEG_INFINITY);
    }
}
