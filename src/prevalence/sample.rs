//! Checked probabilities with their weights, whichever form they were given in.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};

use crate::base::label::{self, Encoded};
use crate::base::probability::{Probabilities, ProbabilityRows};
use crate::base::weights::Weights;
use crate::base::{input, parallel};
use crate::{Error, Float, Label, Result};

/// The most classes that an estimator takes, since each holds a class-by-class matrix.
const MAX_CLASSES: usize = 2000;

/// Checks that an estimator can work with this many classes.
pub(super) fn check_class_count(argument: &'static str, found: usize) -> Result<()> {
    if (2..=MAX_CLASSES).contains(&found) {
        Ok(())
    } else {
        Err(Error::ClassCount {
            argument,
            found,
            expected: "from 2 to 2,000",
        })
    }
}

/// The total weight of each class of validation rows, none of which may be 0.
pub(super) fn class_sizes<L: Label>(
    actual: &Encoded<L>,
    weights: &Weights<'_>,
) -> Result<Vec<f64>> {
    let sizes = actual.masses(weights);
    match sizes.iter().position(|&size| size == 0.0) {
        None => Ok(sizes),
        Some(at) => Err(Error::missing_class(
            "weights",
            &actual.classes[at],
            "give every class a validation row that weighs more than 0",
        )),
    }
}

/// The position of the largest value; the first on a tie.
pub(super) fn first_largest(values: &[f64]) -> usize {
    (1..values.len()).fold(
        0,
        |best, at| if values[at] > values[best] { at } else { best },
    )
}

#[derive(Debug)]
enum Form<'a, F: Float> {
    Matrix(ProbabilityRows<'a, F>),
    /// The probabilities of one of two classes, and that class's position.
    Binary(Probabilities<'a, F>, usize),
}

/// Rows of class probabilities, each with a weight.
#[derive(Debug)]
pub(super) struct Sample<'a, F: Float> {
    form: Form<'a, F>,
    argument: &'static str,
    pub(super) rows: usize,
    pub(super) classes: usize,
    pub(super) weights: Weights<'a>,
    /// The total weight.
    pub(super) size: f64,
}

impl<'a, F: Float> Sample<'a, F> {
    pub(super) fn matrix(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        classes: usize,
    ) -> Result<Self> {
        let form = Form::Matrix(ProbabilityRows::new(argument, view, classes)?);
        Ok(Self::unweighted(form, argument, view.nrows(), classes))
    }

    /// `classes` comes with the name of the argument that it was taken from.
    pub(super) fn binary<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        argument: &'static str,
        view: ArrayView1<'a, F>,
        (source, classes): (&'static str, &[L]),
        positive: &Q,
    ) -> Result<Self> {
        if classes.len() != 2 {
            return Err(Error::ClassCount {
                argument: source,
                found: classes.len(),
                expected: "2 (for more, give a matrix with a column for each class)",
            });
        }
        let positive = label::require("positive", classes, positive)?;
        let form = Form::Binary(Probabilities::new(argument, view)?, positive);
        Ok(Self::unweighted(form, argument, view.len(), 2))
    }

    fn unweighted(form: Form<'a, F>, argument: &'static str, rows: usize, classes: usize) -> Self {
        Self {
            form,
            argument,
            rows,
            classes,
            weights: Weights::UNIT,
            size: rows as f64,
        }
    }

    pub(super) fn weighted<'w: 'a, W: Float>(mut self, weights: ArrayView1<'w, W>) -> Result<Self> {
        self.weights = Weights::new(weights, (self.argument, self.rows))?;
        self.size = (0..self.rows).map(|row| self.weights.get(row)).sum();
        Ok(self)
    }

    /// Writes a row's probabilities, renormalised to sum to 1.
    #[inline]
    pub(super) fn read_row(&self, row: usize, into: &mut [f64]) {
        match &self.form {
            Form::Matrix(matrix) => into
                .iter_mut()
                .zip(matrix.row(row))
                .for_each(|(to, p)| *to = p),
            Form::Binary(vector, positive) => {
                into[*positive] = vector.get(row);
                into[1 - positive] = 1.0 - vector.get(row);
            }
        }
    }

    /// Writes rows, not renormalised, into the start of one array for each class.
    #[inline]
    pub(super) fn read_columns<const N: usize>(&self, rows: Range<usize>, into: &mut [[f64; N]]) {
        match &self.form {
            Form::Matrix(matrix) => {
                for (at, row) in (0..N).zip(rows) {
                    for (column, p) in into.iter_mut().zip(matrix.unnormalized(row)) {
                        column[at] = p;
                    }
                }
            }
            Form::Binary(vector, positive) => {
                for (at, row) in (0..N).zip(rows) {
                    let p = vector.get(row);
                    into[*positive][at] = p;
                    into[1 - positive][at] = 1.0 - p;
                }
            }
        }
    }

    /// Adds up, over all rows, the `len` sums that `add` makes for a range of them.
    pub(super) fn sum(
        &self,
        len: usize,
        add: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        // Long enough that the partial sums take a fraction of the input's memory.
        let chunk = parallel::rows_per_chunk(self.classes).max(8 * len / self.classes);
        let parts = parallel::map_ranges(self.rows, chunk, |rows| {
            let mut sums = vec![0.0; len];
            add(rows, &mut sums);
            sums
        });
        let mut total = vec![0.0; len];
        for part in parts {
            total.iter_mut().zip(part).for_each(|(sum, x)| *sum += x);
        }
        total
    }

    /// The weighted mean of each class's probability.
    pub(super) fn mean(&self) -> Vec<f64> {
        self.sum(self.classes, |rows, sums| {
            let mut values = vec![0.0; self.classes];
            for row in rows {
                self.read_row(row, &mut values);
                let share = self.weights.get(row) / self.size;
                sums.iter_mut()
                    .zip(&values)
                    .for_each(|(sum, p)| *sum += share * p);
            }
        })
    }
}

/// Rows of class probabilities with their actual classes, each of which has some weight.
#[derive(Debug)]
pub(super) struct Validation<'a, F: Float, L> {
    pub(super) sample: Sample<'a, F>,
    pub(super) actual: Encoded<L>,
    /// The total weight of each class.
    pub(super) sizes: Vec<f64>,
}

impl<'a, F: Float, L: Label> Validation<'a, F, L> {
    pub(super) fn matrix(
        actual: ArrayView1<'_, L>,
        argument: &'static str,
        view: ArrayView2<'a, F>,
    ) -> Result<Self> {
        let actual = Self::encode(actual, (argument, view.nrows()))?;
        Self::new(
            Sample::matrix(argument, view, actual.classes.len())?,
            actual,
        )
    }

    pub(super) fn binary<Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        argument: &'static str,
        view: ArrayView1<'a, F>,
        positive: &Q,
    ) -> Result<Self>
    where
        L: Borrow<Q>,
    {
        let actual = Self::encode(actual, (argument, view.len()))?;
        let sample = Sample::binary(argument, view, ("actual", &actual.classes), positive)?;
        Self::new(sample, actual)
    }

    pub(super) fn weighted<'w: 'a, W: Float>(self, weights: ArrayView1<'w, W>) -> Result<Self> {
        Self::new(self.sample.weighted(weights)?, self.actual)
    }

    fn encode(actual: ArrayView1<'_, L>, rows: (&'static str, usize)) -> Result<Encoded<L>> {
        input::same_length(rows, ("actual", actual.len()))?;
        let actual = Encoded::new("actual", actual)?;
        check_class_count("actual", actual.classes.len())?;
        Ok(actual)
    }

    fn new(sample: Sample<'a, F>, actual: Encoded<L>) -> Result<Self> {
        Ok(Self {
            sizes: class_sizes(&actual, &sample.weights)?,
            sample,
            actual,
        })
    }

    /// A row's share of its class's weight.
    pub(super) fn share_of_class(&self, row: usize) -> f64 {
        self.sample.weights.get(row) / self.sizes[self.actual.codes[row] as usize]
    }

    /// For each actual class in turn, the mean of what `value` writes, one number for each class,
    /// given a row's actual class and probabilities.
    pub(super) fn class_means(&self, value: impl Fn(usize, &[f64], &mut [f64]) + Sync) -> Vec<f64> {
        let classes = self.sample.classes;
        self.sample.sum(classes * classes, |rows, sums| {
            let (mut output, mut values) = (vec![0.0; classes], vec![0.0; classes]);
            for row in rows {
                let actual = self.actual.codes[row] as usize;
                self.sample.read_row(row, &mut output);
                value(actual, &output, &mut values);
                let share = self.share_of_class(row);
                for (sum, value) in sums[actual * classes..].iter_mut().zip(&values) {
                    *sum += share * value;
                }
            }
        })
    }
}
