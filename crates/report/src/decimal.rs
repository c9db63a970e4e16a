//! Writes frequencies in plain decimal, correctly rounded.

use std::cmp::Ordering;

use llheat_analysis::Rate;
use llheat_model::text;
use llheat_table::{UNKNOWN, falling};

const USUAL_PLACES: u8 = 6;
/// Of a solved frequency. Further digits would be those of its binary form.
const TRUE_DIGITS: i32 = 15;
/// Beyond this many zeros, an exponent is easier to read.
const MOST_ZEROS: f64 = 30.0;

/// With `precision` decimal places, less trailing zeros. A small value gets as many more as keep
/// `precision - 1` of its digits, so that only 0 reads 0.0.
pub fn plain(rate: Rate, precision: Option<u8>) -> String {
    let precision = i32::from(precision.unwrap_or(USUAL_PLACES));
    let log = rate.log10();
    if rate.is_unbounded() {
        return "unbounded".into();
    } else if log == f64::NEG_INFINITY {
        return "0.0".into();
    } else if log.abs() > MOST_ZEROS {
        let text =
            format!("{:.*e}", precision.clamp(1, 9) as usize - 1, 10f64.powf(log - log.floor()));
        let (digits, carry) = text.split_once('e').unwrap_or((&text, "0"));
        return format!("{}e{}", tidy(digits.into()), log.floor() + carry.parse().unwrap_or(0.0));
    }
    let first_digit = log.floor() as i32;
    let places = precision.max((precision - 1).max(1) - first_digit - 1);
    tidy(match rate {
        Rate::Ratio(over, under) => divide(over, under, places),
        Rate::Solved(_) => match places.min(TRUE_DIGITS - first_digit - 1) {
            places @ 0.. => format!("{:.*}", places as usize, rate.to_f64()),
            zeros => {
                format!("{:.0}{}", rate.to_f64() / 10f64.powi(-zeros), "0".repeat(-zeros as usize))
            }
        },
    })
}

/// For JSON. `None` where there is no such number, or it is outside the range of an `f64`.
pub fn number(rate: Rate, precision: Option<u8>) -> Option<f64> {
    let value = match precision {
        Some(_) => plain(rate, precision).parse().ok()?,
        None => rate.to_f64(),
    };
    Some(value)
        .filter(|value| value.is_finite() && (*value > 0.0 || rate.log10() == f64::NEG_INFINITY))
}

/// As [`plain`], for a rate that may be unknown.
pub fn cell(rate: Option<Rate>, precision: Option<u8>) -> String {
    rate.map_or(UNKNOWN.into(), |rate| plain(rate, precision))
}

/// A frequency is shown only where there is no count to show.
pub fn estimate(frequency: Option<Rate>, has_count: bool) -> String {
    frequency.filter(|_| !has_count).map(|rate| plain(rate, None)).unwrap_or_default()
}

/// To one decimal.
pub fn mean(rate: Option<Rate>) -> String {
    let tenths = match rate {
        Some(Rate::Ratio(over, under)) => {
            (u128::from(over) * 20 + u128::from(under)) / (2 * u128::from(under))
        }
        Some(rate) if rate.to_f64() < 1e14 => (rate.to_f64() * 10.0).round() as u128,
        rate => return cell(rate, None),
    };
    format!("{}.{}", text::number(tenths / 10), tenths % 10)
}

/// Falling, also outside the range of an `f64`.
pub fn compare(a: Option<Rate>, b: Option<Rate>) -> Ordering {
    falling(a.map(Rate::log10), b.map(Rate::log10))
}

/// Long division. A tie goes to the even digit, as it does for an `f64`.
fn divide(over: u64, under: u64, places: i32) -> String {
    let (mut whole, under) = (u128::from(over / under), u128::from(under));
    let mut rest = u128::from(over) % under;
    let mut digits: Vec<u8> = Vec::new();
    for _ in 0..places {
        digits.push((rest * 10 / under) as u8);
        rest = rest * 10 % under;
    }
    let is_odd = digits.last().map_or(whole % 2 == 1, |digit| digit % 2 == 1);
    if 2 * rest > under || (2 * rest == under && is_odd) {
        while digits.pop_if(|digit| *digit == 9).is_some() {}
        match digits.last_mut() {
            Some(digit) => *digit += 1,
            None => whole += 1,
        }
    }
    format!("{whole}.{}", digits.iter().map(|digit| char::from(b'0' + digit)).collect::<String>())
}

/// Leaves one decimal at least, and no other zero at the end.
fn tidy(text: String) -> String {
    let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
    format!("{whole}.{:0<1}", decimals.trim_end_matches('0'))
}

#[cfg(test)]
mod tests {
    use llheat_model::{Frequency, Magnitude};

    use super::*;

    fn solved(value: f64) -> Rate {
        Rate::Solved(Frequency::Finite(Magnitude::from_f64(value)))
    }

    #[test]
    fn ratios_and_solved_values_read_alike() {
        let cases = [
            (1, 1, None, "1.0"),
            (0, 7, None, "0.0"),
            (32, 1, None, "32.0"),
            (1, 20, None, "0.05"),
            (1, 17, None, "0.058824"),
            (16, 17, None, "0.941176"),
            (1, 17, Some(3), "0.059"),
            (1, 17, Some(10), "0.0588235294"),
            (1, 8, Some(2), "0.12"),
            (7, 2, Some(0), "4.0"),
            (1, 3_000_000_000, None, "0.00000000033333"),
            (9_999_999, 10_000_000, None, "1.0"),
            (4_000_000_000, 1, None, "4000000000.0"),
        ];
        for (over, under, precision, expected) in cases {
            assert_eq!(plain(Rate::Ratio(over, under), precision), expected);
            assert_eq!(plain(solved(over as f64 / under as f64), precision), expected);
        }
    }

    #[test]
    fn a_mean_has_one_decimal() {
        assert_eq!(
            [Rate::ratio(199_996, 100), Rate::ratio(1, 4), None].map(mean),
            ["2,000.0", "0.3", "-"]
        );
    }

    #[test]
    fn no_digit_is_made_up() {
        assert_eq!(plain(Rate::Ratio(u64::MAX, 1), None), "18446744073709551615.0");
        assert_eq!(plain(Rate::Ratio(1, 3), Some(25)), format!("0.{}", "3".repeat(25)));
        assert_eq!(plain(solved(0.1), Some(25)), "0.1");
        assert_eq!(plain(solved(2f64.powi(70)), None), "1180591620717410000000.0");
        let huge = Rate::Solved(Frequency::Finite(
            Magnitude::from_f64(2e300) * Magnitude::from_f64(1e300),
        ));
        assert_eq!((plain(huge, None).as_str(), number(huge, None)), ("2.0e600", None));
        assert_eq!(number(Rate::Solved(Frequency::Unbounded), Some(2)), None);
    }
}
