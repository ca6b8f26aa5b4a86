//! Reads probabilities as models emit them.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Ix1, Ix2};

use super::error::{Error, Result};
use super::float::{Float, FloatView};
use super::floats::{Allowed, Floats};
use super::input::{self, Empty};
use super::parallel;

/// How far `f32` arithmetic may carry a probability outside [0, 1].
const ROUNDING: f64 = 1e-6;

/// The values that are read as probabilities.
pub(crate) const RANGE: Allowed = Allowed {
    lowest: -ROUNDING,
    highest: 1.0 + ROUNDING,
    expected: "a probability",
};

/// How far from 1 a row may sum: what rounding to two decimals can do, and never past 0.05.
fn sum_tolerance(classes: usize) -> f64 {
    (0.005 * classes as f64).min(0.05) + ROUNDING
}

/// Checks that `sum`, over `classes` probabilities or shares, is 1 but for rounding.
pub(crate) fn check_sum(
    argument: &'static str,
    row: Option<usize>,
    sum: f64,
    classes: usize,
) -> Result<()> {
    let tolerance = sum_tolerance(classes);
    if (sum - 1.0).abs() <= tolerance {
        Ok(())
    } else {
        Err(Error::NotNormalized {
            argument,
            row,
            sum,
            tolerance,
        })
    }
}

/// A checked vector of one class's probabilities, of either float type.
#[derive(Debug, Clone)]
pub(crate) struct ProbabilityVector<'a>(Floats<'a>);

impl<'a> ProbabilityVector<'a> {
    pub(crate) fn new<F: Float>(
        argument: &'static str,
        view: ArrayView1<'a, F>,
        empty: Empty,
    ) -> Result<Self> {
        Self::read(argument, F::erase(view), empty)
    }

    fn read(argument: &'static str, view: FloatView<'a, Ix1>, empty: Empty) -> Result<Self> {
        let values = Floats::unchecked_vector(argument, view, empty)?;
        check_range(argument, &values).map(|()| Self(values))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The probability of a row, within [0, 1].
    #[inline]
    pub(crate) fn get(&self, row: usize) -> f64 {
        read(self.0.get(row))
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        self.0.iter().map(read)
    }

    /// The values as given, which [`read`] brings within [0, 1].
    pub(crate) fn given(&self) -> &Floats<'a> {
        &self.0
    }
}

/// Checked probabilities of every class for each row: a matrix, or for two classes a vector.
#[derive(Debug, Clone)]
pub(crate) struct ProbabilityTable<'a> {
    values: Floats<'a>,
    /// For a vector, the position of its class.
    positive: Option<usize>,
}

impl<'a> ProbabilityTable<'a> {
    pub(crate) fn matrix<F: Float>(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        classes: usize,
        empty: Empty,
    ) -> Result<Self> {
        Self::read(argument, F::erase(view), classes, empty)
    }

    fn read(
        argument: &'static str,
        view: FloatView<'a, Ix2>,
        classes: usize,
        empty: Empty,
    ) -> Result<Self> {
        input::column_per_class(argument, view.shape()[1], classes)?;
        let values = Floats::unchecked_matrix(argument, view, empty)?;
        check_range(argument, &values)?;
        let check_row = |row| {
            check_sum(
                argument,
                Some(row),
                values.row(row).map(read).sum(),
                classes,
            )
        };
        let chunk = parallel::rows_per_chunk(classes);
        parallel::try_map_ranges(values.nrows(), chunk, |mut rows| {
            rows.try_for_each(check_row)
        })?;
        Ok(Self {
            values,
            positive: None,
        })
    }

    /// A copy of a matrix, with its columns in the order of `columns`.
    pub(crate) fn reordered(&self, columns: &[usize]) -> Result<ProbabilityTable<'static>> {
        Ok(ProbabilityTable {
            values: self.values.columns(columns)?,
            positive: None,
        })
    }

    /// Two classes, of which `vector` is that at position `positive`, 0 or 1.
    pub(crate) fn binary(vector: ProbabilityVector<'a>, positive: usize) -> Self {
        Self {
            values: vector.0,
            positive: Some(positive),
        }
    }

    #[inline]
    pub(crate) fn nrows(&self) -> usize {
        self.values.nrows()
    }

    #[inline]
    pub(crate) fn classes(&self) -> usize {
        self.positive.map_or(self.values.ncols(), |_| 2)
    }

    /// The values as given, which [`read`] brings within [0, 1].
    pub(crate) fn given(&self) -> &Floats<'a> {
        &self.values
    }

    /// One probability, within [0, 1] but not renormalised.
    #[inline]
    pub(crate) fn get(&self, row: usize, class: usize) -> f64 {
        match self.positive {
            None => read(self.values.get(row * self.values.ncols() + class)),
            Some(positive) if positive == class => read(self.values.get(row)),
            Some(_) => 1.0 - read(self.values.get(row)),
        }
    }

    /// Writes what [`get`](Self::get) gives for `rows` into the start of one array for each class.
    #[inline]
    pub(crate) fn transpose<const N: usize>(&self, rows: Range<usize>, into: &mut [[f64; N]]) {
        let Some(positive) = self.positive else {
            return self.values.transpose(rows, into, read);
        };
        (self.values).transpose(rows.clone(), &mut into[positive..=positive], read);
        let given = into[positive];
        let others = into[1 - positive].iter_mut().zip(&given[..rows.len()]);
        others.for_each(|(other, p)| *other = 1.0 - p);
    }

    /// A row within [0, 1], for uses in which its scale cancels.
    #[inline]
    pub(crate) fn unnormalized(
        &self,
        row: usize,
    ) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        (0..self.classes()).map(move |class| self.get(row, class))
    }

    /// A row, renormalised to sum to 1.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        let sum = match self.positive {
            None => self.unnormalized(row).sum(),
            Some(_) => 1.0,
        };
        self.unnormalized(row).map(move |p| p / sum)
    }

    /// One probability, to compare with a [threshold](super::float::Precision::cut). It is
    /// renormalised only if its row misses 1 by more than its float type's rounding, because
    /// renormalising could move a value that equals the threshold below it.
    #[inline]
    pub(crate) fn for_threshold(&self, row: usize, class: usize) -> f64 {
        let sum: f64 = self.unnormalized(row).sum();
        let rounding = self.values.precision().epsilon() * self.classes() as f64;
        let is_whole = (sum - 1.0).abs() <= rounding;
        self.get(row, class) / if is_whole { 1.0 } else { sum }
    }

    /// The position of a row's largest probability; the first on a tie.
    pub(crate) fn most_probable(&self, row: usize) -> usize {
        let larger =
            |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        self.unnormalized(row).enumerate().fold((0, 0.0), larger).0
    }
}

/// Checks and reads a single probability, with no allocation.
#[inline]
pub(crate) fn one(argument: &'static str, p: f64) -> Result<f64> {
    if !(-ROUNDING..=1.0 + ROUNDING).contains(&p) {
        check_range(argument, &Floats::from_values(&[p][..]))?;
    }
    Ok(read(p))
}

/// A checked probability, with rounding beyond 0 or 1 removed.
#[inline]
pub(crate) fn read<F: Float>(p: F) -> f64 {
    // Adding 0 turns −0 into 0.
    p.to_f64().clamp(0.0, 1.0) + 0.0
}

fn check_range(argument: &'static str, values: &Floats<'_>) -> Result<()> {
    let Some((row, column, value)) = values.first_invalid(RANGE) else {
        return Ok(());
    };
    let cause = if value.is_nan() {
        "the model may have diverged or been given a missing value"
    } else if values.iter().any(|p| p < -ROUNDING) {
        "these look like logits or log probabilities, so apply a sigmoid or softmax first"
    } else if values.iter().all(|p| p <= 100.0) {
        "these look like percentages (divide by 100) or raw scores (calibrate them)"
    } else {
        "these look like raw scores, so calibrate them first"
    };
    Err(Error::NotProbability {
        argument,
        row,
        column,
        value,
        cause,
    })
}
