//! Linear systems with a symmetric positive definite matrix.

use super::dot;

/// The factor L of A = L Lᵀ.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cholesky {
    /// Row-major. What lies above the diagonal is never read.
    lower: Vec<f64>,
    size: usize,
}

impl Cholesky {
    /// Factors a row-major `size × size` matrix, of which only the lower triangle is read.
    ///
    /// `None` if it is not finite and positive definite to working precision. The test does not
    /// depend on the scale of the variables.
    pub(crate) fn new(mut matrix: Vec<f64>, size: usize) -> Option<Self> {
        debug_assert_eq!(matrix.len(), size * size);
        let rounding = 4.0 * size as f64 * f64::EPSILON;
        for i in 0..size {
            let (above, rest) = matrix.split_at_mut(i * size);
            let row = &mut rest[..=i];
            for (j, earlier) in above.chunks_exact(size).enumerate() {
                row[j] = (row[j] - dot(&row[..j], &earlier[..j])) / earlier[j];
            }
            let pivot = row[i] - dot(&row[..i], &row[..i]);
            row[i] = (pivot > rounding * row[i].abs()).then(|| pivot.sqrt())?;
        }
        Some(Self {
            lower: matrix,
            size,
        })
    }

    /// The x with A x = `right`.
    pub(crate) fn solve(&self, right: &[f64]) -> Vec<f64> {
        debug_assert_eq!(right.len(), self.size);
        let row = |i: usize| &self.lower[i * self.size..][..=i];
        let mut x = right.to_vec();
        for i in 0..self.size {
            x[i] = (x[i] - dot(&row(i)[..i], &x[..i])) / row(i)[i];
        }
        for i in (0..self.size).rev() {
            let solved = x[i] / row(i)[i];
            x[i] = solved;
            for (x, l) in x[..i].iter_mut().zip(row(i)) {
                *x -= l * solved;
            }
        }
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_from_the_lower_triangle() {
        let nan = f64::NAN;
        let matrix = vec![4.0, nan, nan, 12.0, 37.0, nan, -16.0, -43.0, 98.0];
        let factor = Cholesky::new(matrix, 3).unwrap();
        assert_eq!(factor.solve(&[-20.0, -43.0, 192.0]), [1.0, 2.0, 3.0]);
    }

    #[test]
    fn ignores_the_scale_of_the_variables() {
        let tiny = 0.5_f64.powi(200);
        let factor = Cholesky::new(vec![1.0, tiny, tiny, 2.0 * tiny * tiny], 2).unwrap();
        assert_eq!(factor.solve(&[2.0, 3.0 * tiny]), [1.0, 1.0 / tiny]);
    }

    #[test]
    fn refuses_what_is_not_positive_definite() {
        for last in [1.0, 1.0 + f64::EPSILON, 0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(Cholesky::new(vec![1.0, 1.0, 1.0, last], 2), None);
        }
        assert!(Cholesky::new(vec![1.0, 1.0, 1.0, 1.0 + 1e-14], 2).is_some());
    }
}
