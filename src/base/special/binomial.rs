//! Confidence limits from the binomial distribution.

use super::normal;
use crate::base::solve::bisect;

/// From this many hits and misses on, the asymptotic limit is right to about 11 digits, and the
/// sums of some 20 √count terms begin to take time.
const MANY: f64 = 1e8;

/// The odds of a hit at which `hits` or more has probability (1 − `level`) / 2.
pub(crate) fn lowest_odds(hits: f64, misses: f64, level: f64) -> f64 {
    if hits == 0.0 {
        0.0
    } else if hits.min(misses) >= MANY {
        asymptotic_odds(hits, misses, level)
    } else {
        let tail = (1.0 - level) / 2.0;
        // Both sums are in units of P(X = hits), so no factorial is needed.
        bisect(0.0, 2.0 * hits / misses.max(0.5), |odds| {
            let at_least = 1.0 + mass_above(hits, misses, odds);
            let fewer = mass_above(misses, hits, odds.recip());
            at_least * (1.0 - tail) < fewer * tail
        })
    }
}

/// P(X > hits) / P(X = hits), or some value above 1e100 if it is larger than that.
fn mass_above(mut hits: f64, mut misses: f64, odds: f64) -> f64 {
    let (mut term, mut sum) = (1.0, 0.0);
    while misses > 0.0 && term > 1e-20 * sum && sum < 1e100 {
        hits += 1.0;
        term *= odds * misses / hits;
        misses -= 1.0;
        sum += term;
    }
    sum
}

/// The limit is a quantile of Beta(hits, misses + 1), whose log odds are normal but for a skew.
fn asymptotic_odds(hits: f64, misses: f64, level: f64) -> f64 {
    let (a, b) = (hits - 0.5, misses + 0.5);
    let z = normal::critical_value(level);
    let skew = (1.0 / b - 1.0 / a) * (z * z - 1.0) / 6.0;
    a / b * (skew - z * (1.0 / a + 1.0 / b).sqrt()).exp()
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_two_methods_agree_where_they_meet() {
        for misses in [MANY, 1e10, 1e19] {
            for level in [0.01, 0.95, 1.0 - 1e-9] {
                assert_relative_eq!(
                    lowest_odds(MANY - 1.0, misses, level),
                    asymptotic_odds(MANY - 1.0, misses, level),
                    epsilon = 0.0,
                    max_relative = 2e-11
                );
            }
        }
    }
}
