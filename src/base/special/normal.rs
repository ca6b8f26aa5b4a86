//! The standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

fn density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// P(Z > z), to about 13 digits however far out the tail is.
pub(crate) fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// The z with P(|Z| ≤ z) = `level`, for a level in (0, 1).
pub(crate) fn critical_value(level: f64) -> f64 {
    let tail = (1.0 - level) / 2.0;
    // ln P(Z > z) is concave, so Newton's steps descend to the root from this upper bound.
    let mut z = (-2.0 * tail.ln()).sqrt();
    for _ in 0..8 {
        let found = upper_tail(z);
        z += (found / tail).ln() * found / density(z);
    }
    z.max(0.0)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    // The expected values are scipy.stats.norm's.
    #[test]
    fn tails_match_scipy() {
        for (z, tail) in [
            (-1.0, 0.8413447460685429),
            (0.0, 0.5),
            (0.5, 0.3085375387259869),
            (1.99, 0.02329546775021182),
            (2.0, 0.022750131948179195),
            (5.0, 2.866515718791933e-07),
            (30.0, 4.906713927147908e-198),
        ] {
            assert_relative_eq!(upper_tail(z), tail, epsilon = 0.0, max_relative = 1e-12);
        }
        assert_eq!(upper_tail(f64::INFINITY), 0.0);
    }

    #[test]
    fn critical_values_match_scipy() {
        for (level, z) in [
            (0.01, 0.012533469508069276),
            (0.5, 0.6744897501960817),
            (0.95, 1.959963984540054),
            (0.999999999, 6.10941020938345),
        ] {
            assert_relative_eq!(critical_value(level), z, max_relative = 1e-12);
        }
    }
}
