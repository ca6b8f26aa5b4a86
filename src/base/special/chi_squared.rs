//! The chi-squared distribution.

use std::f64::consts::PI;

use super::normal;

/// P(X > x) with 1 or more degrees of `freedom`, in time proportional to them.
pub(crate) fn upper_tail(x: f64, freedom: usize) -> f64 {
    let half = x / 2.0;
    if half <= 0.0 || half == f64::INFINITY {
        return f64::from(half <= 0.0);
    }
    // Going from 2a degrees to 2a + 2 adds e^−h h^a / Γ(a + 1). The terms are kept as logarithms,
    // since the first can underflow when later ones do not.
    let (mut tail, mut a, mut log_term) = if freedom.is_multiple_of(2) {
        (0.0, 0.0, -half)
    } else {
        let log_term = (2.0 * (half / PI).sqrt()).ln() - half;
        (2.0 * normal::upper_tail(x.sqrt()), 0.5, log_term)
    };
    for _ in 0..freedom / 2 {
        tail += log_term.exp();
        a += 1.0;
        log_term += (half / a).ln();
    }
    tail.min(1.0)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    // The expected values are scipy.stats.chi2's.
    #[test]
    fn tails_match_scipy() {
        for (x, freedom, tail) in [
            (3.84, 1, 0.05004352124870519),
            (0.01, 2, 0.9950124791926823),
            (7.5, 3, 0.0575584519726364),
            (15.5, 8, 0.0501220545326652),
            (400.0, 9, 1.3699125019662825e-80),
            (2100.0, 2001, 0.06052953120249574),
        ] {
            assert_relative_eq!(
                upper_tail(x, freedom),
                tail,
                epsilon = 0.0,
                max_relative = 1e-10
            );
        }
        assert_eq!(upper_tail(0.0, 3), 1.0);
        assert_eq!(upper_tail(f64::INFINITY, 3), 0.0);
    }
}
