//! Sampling in one pass, keyed by row ids.

mod local;
mod rates;

/// Checks a count of successes against the binomial law, within 4.5 standard deviations.
fn assert_binomial(successes: usize, trials: usize, chance: f64) {
    let (mean, trials) = (trials as f64 * chance, trials as f64);
    let allowed = 4.5 * (trials * chance * (1.0 - chance)).sqrt();
    let found = successes as f64;
    assert!((found - mean).abs() <= allowed, "{found}, expected {mean}");
}
