//! A model's mean output for each class, and the prevalence that explains a mean output on new
//! rows.

use crate::base::solve::{self, dot};
use crate::{Error, Result};

/// The most by which the adjustment may magnify a change in the mean output. Beyond this, the
/// rounding of `f32` probabilities alone could move the estimate from 0 to 1.
const MAX_MAGNIFICATION: f64 = 1e7;

const INSEPARABLE: Error = Error::NotIdentifiable {
    quantity: "the prevalence",
    cause: "on the validation rows the model treats one class just as it treats another, or a \
            mixture of others, or never predicts it, so use a model or threshold that tells them \
            apart, or merge them",
};

/// A model's mean output for each actual class. A predicted label is a one-hot output.
///
/// A row's *vote* for a class is its output times that class's column of the inverse of the means.
/// The vote averages 1 over the class's own rows and 0 over any other class's, so its mean over
/// new rows is the class's share among them.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Response {
    /// How many validation rows each class has: their total count, or their effective size.
    pub(super) sizes: Vec<f64>,
    /// Row-major, with a row for each actual class.
    pub(super) means: Vec<f64>,
    /// Row-major, with a row for each class voted for: the transposed inverse of `means`.
    votes: Vec<f64>,
}

impl Response {
    pub(super) fn new(sizes: Vec<f64>, means: Vec<f64>) -> Result<Self> {
        let classes = sizes.len();
        let transposed: Vec<f64> = (0..classes)
            .flat_map(|column| means[column..].iter().step_by(classes).copied())
            .collect();
        let votes = solve::inverse(&transposed, classes)
            .filter(|votes| votes.iter().all(|vote| vote.abs() <= MAX_MAGNIFICATION))
            .ok_or(INSEPARABLE)?;
        Ok(Self {
            sizes,
            means,
            votes,
        })
    }

    /// For each actual class, its mean output.
    pub(super) fn means(&self) -> std::slice::ChunksExact<'_, f64> {
        self.means.chunks_exact(self.sizes.len())
    }

    /// For each class, the vote that it gets from a certain prediction of each class.
    pub(super) fn votes(&self) -> std::slice::ChunksExact<'_, f64> {
        self.votes.chunks_exact(self.sizes.len())
    }

    /// The shares, of any sign, that explain `observed` exactly.
    pub(super) fn invert(&self, observed: &[f64]) -> Vec<f64> {
        self.votes().map(|votes| dot(votes, observed)).collect()
    }

    /// The shares of 0 or more that explain `observed` best.
    pub(super) fn constrain(&self, observed: &[f64], inverted: &[f64]) -> Result<Vec<f64>> {
        if inverted.iter().all(|&share| share >= 0.0) {
            return Ok(inverted.to_vec());
        }
        let equal = vec![1.0 / observed.len() as f64; observed.len()];
        solve::nearest_mixture(&self.means, observed, &equal, 0.0).ok_or(INSEPARABLE)
    }
}

#[cfg(feature = "serde")]
pub(super) mod stored {
    use super::Response;
    use crate::base::input;
    use crate::base::stored::check_per_class;
    use crate::base::weights::MAX_TOTAL;
    use crate::prevalence::sample::check_class_count;
    use crate::{Error, Label, Result};

    /// A row-major square matrix as a list of rows.
    pub(crate) fn rows(matrix: &[f64]) -> Vec<Vec<f64>> {
        let rows = matrix.chunks_exact(matrix.len().isqrt());
        rows.map(<[f64]>::to_vec).collect()
    }

    /// Checks a stored class-by-class matrix of finite values, 0 or more, and joins its rows.
    pub(crate) fn matrix(
        argument: &'static str,
        rows: &[Vec<f64>],
        classes: usize,
    ) -> Result<Vec<f64>> {
        input::same_length((argument, rows.len()), ("classes", classes))?;
        for row in rows {
            input::column_per_class(argument, row.len(), classes)?;
        }
        let values = rows.concat();
        let expected = "a finite number, 0 or more";
        input::check_each(argument, &values, Some(classes), expected, |x| {
            (0.0..f64::INFINITY).contains(&x)
        })?;
        Ok(values)
    }

    pub(crate) fn response<L: Label>(
        classes: &[L],
        sizes: Vec<f64>,
        (argument, means): (&'static str, &[Vec<f64>]),
    ) -> Result<Response> {
        check_per_class(classes, ("sizes", sizes.len()))?;
        check_class_count("classes", classes.len())?;
        let expected = "a size above 0 and at most 1e300";
        input::check_each("sizes", &sizes, None, expected, |size| {
            size > 0.0 && size <= MAX_TOTAL
        })?;
        let joined = matrix(argument, means, classes.len())?;
        // Loading keeps every bit, so rows cannot be renormalised as probabilities are.
        let tolerance = 1e-6;
        for (row, mean) in means.iter().enumerate() {
            let sum: f64 = mean.iter().sum();
            if (sum - 1.0).abs() > tolerance {
                let value = format_args!("{sum:?} in total in row {row}");
                return Err(Error::parameter(argument, value, "rows that sum to 1"));
            }
        }
        Response::new(sizes, joined)
    }
}
