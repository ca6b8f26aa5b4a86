//! Small-sample corrections to normal confidence intervals.

/// The factor that widens an interval of `z` standard errors around a mean of `size` rows, whose
/// variance was computed with the divisor `size`.
///
/// It stands for √(n / (n − 1)) times Student's t over z. At the 95% level it is within 1% of that
/// from 5 rows on.
pub(crate) fn widening(z: f64, size: f64) -> f64 {
    1.0 + (z * z + 3.0) / (4.0 * (size - 2.0).max(0.25))
}

/// The upper limit of Wilson's interval for a count of 0 in `size` rows: how common a kind of row
/// can be without appearing in the sample.
pub(crate) fn unseen_share(z: f64, size: f64) -> f64 {
    z * z / (size + z * z)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    // The quantiles are scipy.stats.t's.
    #[test]
    fn the_widening_is_near_students() {
        let z = 1.959964;
        for (size, t) in [(5.0_f64, 2.776445), (10.0, 2.262157), (100.0, 1.984217)] {
            let exact = (size / (size - 1.0)).sqrt() * t / z;
            assert_relative_eq!(widening(z, size), exact, max_relative = 0.01);
        }
    }
}
