//! The chance that noise alone makes a difference as large as the one that was seen.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::erf::erfc;

/// Welch's t-test, two-sided. `least_variance` is what one run has at the very least, since a few
/// runs of a coarse timer may all read the same.
///
/// A side with one run is taken to vary as the other does. `None` if both have one.
pub fn of_runs(old: &[f64], new: &[f64], least_variance: f64) -> Option<f64> {
    let (old, new) = (Side::new(old), Side::new(new));
    let error = |side: &Side, other: &Side| {
        Some(side.variance.or(other.variance)?.max(least_variance) / side.runs)
    };
    let errors = [error(&old, &new)?, error(&new, &old)?];
    let (difference, error) = ((new.mean - old.mean).abs(), errors[0] + errors[1]);
    if error == 0.0 {
        return Some(if difference == 0.0 { 1.0 } else { 0.0 });
    }
    let freedom = match (old.runs - 1.0, new.runs - 1.0) {
        (0.0, only) | (only, 0.0) => only,
        (a, b) => error.powi(2) / (errors[0].powi(2) / a + errors[1].powi(2) / b),
    };
    Some(student_tails(difference / error.sqrt(), freedom))
}

/// The same on logarithms. A busy machine multiplies times, so on their own scale a large growth
/// would be lost in the scatter that grew with it. `step` is added, as 0 has no logarithm.
pub fn of_times(old: &[f64], new: &[f64], step: f64, least_variance: f64) -> Option<f64> {
    let [old, new] = [old, new]
        .map(|side| side.iter().map(|time| (time.max(0.0) + step).ln()).collect::<Vec<_>>());
    of_runs(&old, &new, least_variance)
}

/// Samples arrive as Poisson counts, each worth its side's `step`. By the normal approximation,
/// with a continuity correction.
pub fn of_samples(old: f64, new: f64, steps: [f64; 2]) -> f64 {
    // A side without samples has no step of its own.
    let steps = steps.map(|step| if step > 0.0 { step } else { steps[0].max(steps[1]) });
    let variance = (steps[0] + steps[1]) * (old + new) / 2.0;
    let excess = (new - old).abs() - steps[0].max(steps[1]);
    if excess <= 0.0 { 1.0 } else { erfc(excess / (2.0 * variance).sqrt()) }
}

struct Side {
    runs: f64,
    mean: f64,
    variance: Option<f64>,
}

impl Side {
    fn new(values: &[f64]) -> Self {
        let runs = values.len() as f64;
        // About the first value, so that equal ones have no variance from rounding.
        let mean = values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / runs;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { runs, mean, variance: (runs > 1.0).then(|| squares / (runs - 1.0)) }
    }
}

fn student_tails(t: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom)
        .ok()
        .filter(|_| !t.is_nan())
        .map_or(1.0, |student| 2.0 * student.sf(t))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn tails_have_their_closed_forms() {
        for t in [0.0, 0.1, 1.0, 2.5, 30.0, 1e4_f64] {
            assert!((student_tails(t, 1.0) - (1.0 - 2.0 * t.atan() / PI)).abs() < 1e-12);
            assert!((student_tails(t, 2.0) - (1.0 - t / (2.0 + t * t).sqrt())).abs() < 1e-12);
        }
        assert!((student_tails(1.959_964, 1e4) - 0.05).abs() < 1e-4);
    }

    #[test]
    fn welch_by_hand() {
        // Variances of 2 in two runs a side: t = 10 / √2 at two degrees of freedom.
        let expected = 1.0 - (50.0_f64 / 52.0).sqrt();
        assert!((of_runs(&[1.0, 3.0], &[11.0, 13.0], 0.0).unwrap() - expected).abs() < 1e-12);
        assert_eq!(of_runs(&[1.0], &[9.0], 1.0), None);
        assert_eq!(of_runs(&[0.1; 3], &[0.2; 3], 0.0), Some(0.0));
        assert!(of_runs(&[0.1; 3], &[0.2; 3], 0.01).unwrap() > 0.2);
    }

    #[test]
    fn a_blow_up_is_not_lost_in_its_own_scatter() {
        let (old, new) = ([0.003, 0.005, 0.003], [0.5, 1.4, 0.85]);
        assert!(of_runs(&old, &new, 0.0).unwrap() > 0.05);
        assert!(of_times(&old, &new, 1e-4, 0.0).unwrap() < 0.001);
    }

    #[test]
    fn noise_is_seldom_called_real() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut count = || (0..4000).filter(|_| random.f64() < 0.01).count() as f64;
        let (mut by_samples, mut by_runs) = (0, 0);
        for _ in 0..400 {
            let [old, new] = [(); 2].map(|()| [count(), count(), count()]);
            by_samples += u32::from(of_samples(old[0], new[0], [1.0; 2]) < 0.05);
            by_runs += u32::from(of_runs(&old, &new, 0.0).unwrap() < 0.05);
        }
        assert!(
            (5..=30).contains(&by_samples) && (5..=30).contains(&by_runs),
            "{by_samples} {by_runs}"
        );
    }
}
