//! How many errors a sample may show and still prove that the true rate is low.

/// Room for rounding where a probability equals the risk exactly, as 0.5² does 0.25.
const ROUNDING: f64 = 1e-12;

/// The most errors e among `rows` with P[Bin(rows, `rate`) ≤ e] ≤ `risk`, or `None` if even e = 0
/// fails that. `rate` is in (0, 1), and `risk` in (0, 1/2].
pub(super) fn errors_allowed(rows: f64, rate: f64, risk: f64) -> Option<f64> {
    if rows < rows_needed(rate, risk) {
        return None;
    }
    // The median is at most the mean rounded up, so more errors than that are never allowed.
    let (mut allowed, mut too_many) = (0.0, ((rows * rate).ceil() + 1.0).min(rows));
    while allowed + 1.0 < too_many {
        let middle = ((allowed + too_many) / 2.0).floor();
        if at_most(middle, rows, rate) <= risk * (1.0 + ROUNDING) {
            allowed = middle;
        } else {
            too_many = middle;
        }
    }
    Some(allowed)
}

/// Whether a `share` of errors among `rows` proves `rate` at this `risk`. Neither need be whole:
/// the chance is interpolated between whole numbers of errors.
pub(crate) fn proves(share: f64, rows: f64, rate: f64, risk: f64) -> bool {
    let errors = share * rows;
    if share >= rate || errors.ceil() > rows {
        return false;
    }
    let [fewer, more] = [errors.floor(), errors.ceil()].map(|errors| at_most(errors, rows, rate));
    fewer + errors.fract() * (more - fewer) <= risk * (1.0 + ROUNDING)
}

/// The fewest rows for which [`errors_allowed`] has an answer.
pub(super) fn rows_needed(rate: f64, risk: f64) -> f64 {
    (libm::log(risk) / libm::log1p(-rate) * (1.0 - ROUNDING)).ceil()
}

/// The chance that `rows` rows with a true error rate of `actual` show few enough errors to prove
/// `rate` at this `risk`, and the derivative of that chance by `actual`.
pub(super) fn chance_of_proof(rows: f64, actual: f64, rate: f64, risk: f64) -> (f64, f64) {
    if rows < rows_needed(rate, risk) {
        return (0.0, 0.0);
    }
    // Far from the limit the outcome is certain, and the sums would only take time.
    let is_far = (actual - rate).abs() * rows > 20.0 * (rows * rate.max(actual)).sqrt();
    if is_far || actual <= 0.0 || actual >= 1.0 {
        return (f64::from(actual < rate), 0.0);
    }
    let errors = errors_allowed(rows, rate, risk).unwrap_or(0.0);
    let chance = if errors <= rows * actual {
        at_most(errors, rows, actual)
    } else {
        1.0 - at_most(rows - errors - 1.0, rows, 1.0 - actual)
    };
    (chance, -rows * exactly(errors, rows - 1.0, actual))
}

/// P[Bin(`rows`, `rate`) = `errors`].
fn exactly(errors: f64, rows: f64, rate: f64) -> f64 {
    let ln_factorial = |n: f64| libm::lgamma(n + 1.0);
    let ways = ln_factorial(rows) - ln_factorial(errors) - ln_factorial(rows - errors);
    libm::exp(ways + errors * libm::log(rate) + (rows - errors) * libm::log1p(-rate))
}

/// P[Bin(`rows`, `rate`) ≤ `errors`], for errors at most about the mean, where the terms fall.
fn at_most(errors: f64, rows: f64, rate: f64) -> f64 {
    let (mut count, mut term, mut sum) = (errors, 1.0, 1.0);
    while count > 0.0 && term > f64::EPSILON * sum {
        term *= count / (rows - count + 1.0) * (1.0 - rate) / rate;
        sum += term;
        count -= 1.0;
    }
    exactly(errors, rows, rate) * sum
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    // The expected values are scipy.stats.binom's.
    #[test]
    fn the_tail_matches_scipy() {
        for (errors, rows, rate, tail) in [
            (4.0, 100.0, 0.1, 0.023711082663476785),
            (0.0, 29.0, 0.1, 0.04710128697246244),
            (99_500.0, 1e6, 0.1, 0.047877638462620324),
        ] {
            assert_relative_eq!(at_most(errors, rows, rate), tail, max_relative = 1e-8);
        }
    }

    #[test]
    fn a_probability_equal_to_the_risk_is_enough() {
        assert_eq!(errors_allowed(1.0, 0.5, 0.25), None);
        assert_eq!(errors_allowed(2.0, 0.5, 0.25), Some(0.0));
        assert_eq!(errors_allowed(3.0, 0.5, 0.5), Some(1.0));
    }
}
