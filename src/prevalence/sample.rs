//! Checked probabilities with their weights, whichever form they were given in.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Ix2};

use super::effective::{AddDeviation, SamplingDesign};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::parallel;
use crate::base::probability::{ProbabilityTable, ProbabilityVector};
use crate::base::weights::Weights;
use crate::data::Weighted;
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
    classes: &[L],
    codes: &[u32],
    weights: &Weights<'_>,
) -> Result<Vec<f64>> {
    let mut sizes = vec![0.0; classes.len()];
    for (row, &code) in codes.iter().enumerate() {
        sizes[code as usize] += weights.get(row);
    }
    match sizes.iter().position(|&size| size == 0.0) {
        None => Ok(sizes),
        Some(at) => Err(Error::missing_class(
            "weights",
            &classes[at],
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

/// Rows of class probabilities, each with a weight.
#[derive(Debug)]
pub(super) struct ProbabilityRows<'a> {
    table: ProbabilityTable<'a>,
    pub(super) rows: usize,
    pub(super) classes: usize,
    pub(super) weights: Weights<'a>,
    /// The total weight.
    pub(super) size: f64,
}

impl<'a> ProbabilityRows<'a> {
    pub(super) fn matrix<F: Float>(
        argument: &'static str,
        rows: Weighted<'a, F, Ix2>,
        classes: usize,
    ) -> Result<Self> {
        let (view, weights) = rows.read(argument)?;
        let table = ProbabilityTable::matrix(argument, view, classes, Empty::Reject)?;
        Ok(Self::new(table, weights))
    }

    /// `classes` comes with the name of the argument that it was taken from.
    pub(super) fn binary<F: Float, L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        argument: &'static str,
        rows: Weighted<'a, F>,
        (source, classes): (&'static str, &[L]),
        positive: &Q,
    ) -> Result<Self> {
        let (view, weights) = rows.read(argument)?;
        let expected = "2 (for more, give a matrix with a column for each class)";
        let positive = label::positive_of_two(source, classes, positive, expected)?;
        let vector = ProbabilityVector::new(argument, view, Empty::Reject)?;
        let table = ProbabilityTable::binary(vector, positive);
        Ok(Self::new(table, weights))
    }

    fn new(table: ProbabilityTable<'a>, weights: Weights<'a>) -> Self {
        Self {
            rows: table.nrows(),
            classes: table.classes(),
            size: weights.total(table.nrows()),
            weights,
            table,
        }
    }

    /// Writes a row's probabilities, renormalised to sum to 1.
    #[inline]
    pub(super) fn read_row(&self, row: usize, into: &mut [f64]) {
        let cells = into.iter_mut().zip(self.table.row(row));
        cells.for_each(|(to, p)| *to = p);
    }

    /// Writes rows, not renormalised, into the start of one array for each class.
    #[inline]
    pub(super) fn read_columns<const N: usize>(&self, rows: Range<usize>, into: &mut [[f64; N]]) {
        self.table.transpose(rows, into);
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

    /// The weighted mean of each class's probability, after a `change` to each row.
    pub(super) fn mean(&self, change: impl Fn(&mut [f64]) + Sync) -> Vec<f64> {
        self.sum(self.classes, |rows, sums| {
            let mut values = vec![0.0; self.classes];
            for row in rows {
                self.read_row(row, &mut values);
                change(&mut values);
                let share = self.weights.get(row) / self.size;
                sums.iter_mut()
                    .zip(&values)
                    .for_each(|(sum, p)| *sum += share * p);
            }
        })
    }

    /// The sampling design, with all rows as one class.
    pub(super) fn design(&self) -> SamplingDesign<'_> {
        SamplingDesign {
            weights: &self.weights,
            class_of: &|_| 0,
            totals: std::slice::from_ref(&self.size),
        }
    }

    /// The effective sample size of the [`mean`](Self::mean) after this `change`.
    pub(super) fn size_for_mean(&self, mean: &[f64], change: &dyn Fn(&mut [f64])) -> f64 {
        let mut visit = |add: AddDeviation<'_>| self.deviations(&|_| mean, change, add);
        self.design().sizes(self.classes, &mut visit)[0]
    }

    /// Gives `add` the squared deviation of each changed probability from its row's `mean`.
    fn deviations<'m>(
        &self,
        mean: &dyn Fn(usize) -> &'m [f64],
        change: &dyn Fn(&mut [f64]),
        add: AddDeviation<'_>,
    ) {
        let mut values = vec![0.0; self.classes];
        for row in 0..self.rows {
            self.read_row(row, &mut values);
            change(&mut values);
            for (class, (p, mean)) in values.iter().zip(mean(row)).enumerate() {
                add(row, class, (p - mean).powi(2));
            }
        }
    }
}

/// Rows of class probabilities with their actual classes, each of which has some weight.
#[derive(Debug)]
pub(super) struct ValidationSet<'a, L> {
    pub(super) classes: Vec<L>,
    pub(super) rows: ValidationRows<'a>,
}

impl<'a, L: Label> ValidationSet<'a, L> {
    pub(super) fn matrix<'y: 'a, 'v: 'a, F: Float>(
        actual: Weighted<'y, L>,
        argument: &'static str,
        view: ArrayView2<'v, F>,
    ) -> Result<Self> {
        let (actual, weights) = actual.read("actual")?;
        let Encoded { classes, codes, .. } = Self::encode(actual, (argument, view.nrows()))?;
        let sample = ProbabilityRows::matrix(argument, view.into(), classes.len())?;
        Self::new(ProbabilityRows::new(sample.table, weights), classes, codes)
    }

    pub(super) fn binary<'y: 'a, 'v: 'a, F: Float, Q: Ord + Debug + ?Sized>(
        actual: Weighted<'y, L>,
        argument: &'static str,
        view: ArrayView1<'v, F>,
        positive: &Q,
    ) -> Result<Self>
    where
        L: Borrow<Q>,
    {
        let (actual, weights) = actual.read("actual")?;
        let Encoded { classes, codes, .. } = Self::encode(actual, (argument, view.len()))?;
        let sample =
            ProbabilityRows::binary(argument, view.into(), ("actual", &classes), positive)?;
        Self::new(ProbabilityRows::new(sample.table, weights), classes, codes)
    }

    fn encode(actual: ArrayView1<'_, L>, rows: (&'static str, usize)) -> Result<Encoded<L>> {
        input::same_length(rows, ("actual", actual.len()))?;
        let actual = Encoded::new("actual", actual)?;
        check_class_count("actual", actual.classes.len())?;
        Ok(actual)
    }

    fn new(sample: ProbabilityRows<'a>, classes: Vec<L>, codes: Vec<u32>) -> Result<Self> {
        let rows = ValidationRows {
            sizes: class_sizes(&classes, &codes, &sample.weights)?,
            sample,
            codes,
        };
        Ok(Self { classes, rows })
    }
}

/// Validation rows with their classes as codes.
#[derive(Debug)]
pub(super) struct ValidationRows<'a> {
    pub(super) sample: ProbabilityRows<'a>,
    pub(super) codes: Vec<u32>,
    /// The total weight of each class.
    pub(super) sizes: Vec<f64>,
}

impl ValidationRows<'_> {
    /// A row's share of its class's weight.
    pub(super) fn share_of_class(&self, row: usize) -> f64 {
        self.sample.weights.get(row) / self.sizes[self.codes[row] as usize]
    }

    /// As [`SamplingDesign::sizes`].
    pub(super) fn sizes_for(
        &self,
        statistics: usize,
        visit: &mut dyn FnMut(AddDeviation<'_>),
    ) -> Vec<f64> {
        let design = SamplingDesign {
            weights: &self.sample.weights,
            class_of: &|row| self.codes[row] as usize,
            totals: &self.sizes,
        };
        design.sizes(statistics, visit)
    }

    /// The effective sample size of each class's `means` of the probabilities after this `change`.
    pub(super) fn sizes_for_means(&self, means: &[f64], change: &dyn Fn(&mut [f64])) -> Vec<f64> {
        let classes = self.sample.classes;
        let mean = |row: usize| &means[self.codes[row] as usize * classes..][..classes];
        self.sizes_for(classes, &mut |add| {
            self.sample.deviations(&mean, change, add)
        })
    }

    /// For each actual class in turn, the mean of what `value` writes, one number for each class,
    /// given a row's actual class and probabilities.
    pub(super) fn class_means(
        &self,
        value: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let classes = self.sample.classes;
        self.sample.sum(classes * classes, |rows, sums| {
            let (mut output, mut values) = (vec![0.0; classes], vec![0.0; classes]);
            for row in rows {
                let actual = self.codes[row] as usize;
                self.sample.read_row(row, &mut output);
                value(actual, &mut output, &mut values);
                let share = self.share_of_class(row);
                for (sum, value) in sums[actual * classes..].iter_mut().zip(&values) {
                    *sum += share * value;
                }
            }
        })
    }
}
