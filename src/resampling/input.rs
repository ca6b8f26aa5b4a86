//! A sampler's input, checked and grouped by class.

use ndarray::{ArrayView1, ArrayView2};

use super::gather;
use crate::base::error::name;
use crate::base::input::{self, Matrix};
use crate::base::label::Encoded;
use crate::base::seed::Stream;
use crate::{Error, Float, Label, Result};

/// Labels grouped by class. Everywhere in this module, a `class` is a position in `classes`.
#[derive(Debug, Clone)]
pub(super) struct Labels<L> {
    /// Sorted. Each has at least one row.
    pub(super) classes: Vec<L>,
    /// For each row, its class.
    pub(super) codes: Vec<u32>,
    /// For each class, its number of rows.
    pub(super) counts: Vec<usize>,
    /// For each class, its rows, ascending.
    pub(super) rows: Vec<Vec<usize>>,
}

impl<L: Label> Labels<L> {
    pub(super) fn new(y: ArrayView1<'_, L>) -> Result<Self> {
        let encoded = Encoded::new("y", y)?;
        Ok(Self {
            rows: encoded.rows_by_class(),
            classes: encoded.classes,
            codes: encoded.codes,
            counts: encoded.counts,
        })
    }

    /// The labels of `x`, whose shape is checked but whose values are not read.
    pub(super) fn of<F>(x: &ArrayView2<'_, F>, y: ArrayView1<'_, L>) -> Result<Self> {
        check_shape(x, y.len())?;
        Self::new(y)
    }

    pub(super) fn nrows(&self) -> usize {
        self.codes.len()
    }

    #[inline]
    pub(super) fn class_of(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    /// How a class is written in errors.
    pub(super) fn name(&self, class: usize) -> String {
        name(&self.classes[class])
    }

    /// The classes in order of their first rows, an order that renaming them does not change.
    pub(super) fn by_first_row(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.classes.len()).collect();
        order.sort_unstable_by_key(|&class| self.rows[class][0]);
        order
    }

    /// A class's own random stream.
    pub(super) fn stream(&self, class: usize, seed: u64) -> Stream {
        Stream::new(seed, &[self.rows[class][0]])
    }

    /// A uniform sample of `count` of a class's rows, without replacement, ascending.
    pub(super) fn sample(&self, class: usize, count: usize, seed: u64) -> Vec<usize> {
        let members = &self.rows[class];
        let chosen = subset(members.len(), count, &mut self.stream(class, seed));
        chosen.into_iter().map(|at| members[at]).collect()
    }
}

/// A uniform sample of `count` of `0..len`, without replacement, ascending (Floyd's algorithm).
pub(super) fn subset(len: usize, count: usize, stream: &mut Stream) -> Vec<usize> {
    let mut taken = vec![0_u64; len.div_ceil(64)];
    for last in len - count..len {
        let drawn = stream.below(last + 1);
        let is_taken = taken[drawn / 64] >> (drawn % 64) & 1 == 1;
        let at = if is_taken { last } else { drawn };
        taken[at / 64] |= 1 << (at % 64);
    }
    let mut chosen = Vec::with_capacity(count);
    for (word, mut bits) in taken.into_iter().enumerate() {
        while bits != 0 {
            chosen.push(64 * word + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
    chosen
}

/// Finite rows with their labels: the input of every sampler that computes with the features.
#[derive(Debug, Clone)]
pub(super) struct Input<'a, F: Float, L> {
    pub(super) x: Matrix<'a, F>,
    pub(super) labels: Labels<L>,
}

impl<'a, F: Float, L: Label> Input<'a, F, L> {
    pub(super) fn new(x: ArrayView2<'a, F>, y: ArrayView1<'_, L>) -> Result<Self> {
        Self::with_labels(x, Labels::of(&x, y)?)
    }

    /// Reads `x`, whose `labels` are known.
    pub(super) fn with_labels(x: ArrayView2<'a, F>, labels: Labels<L>) -> Result<Self> {
        if x.is_standard_layout() {
            let x = Matrix::finite("x", x)?;
            return Ok(Self { x, labels });
        }
        // Threads share this copy, which is most of the cost of a column-major input.
        let mut values = gather::allocate(x.nrows(), x.ncols())?;
        gather::copy_rows(x, |row| row, &mut values);
        let x = Matrix::from_values(values, x.ncols());
        Matrix::finite("x", x.view())?;
        Ok(Self { x, labels })
    }
}

/// Checks that `x` has a row, a column, and as many rows as there are labels.
pub(super) fn check_shape<F>(x: &ArrayView2<'_, F>, labels: usize) -> Result<()> {
    input::non_empty("x", x.nrows())?;
    if x.ncols() == 0 {
        return Err(Error::Empty {
            argument: "x",
            unit: "column",
        });
    }
    input::same_length(("y", labels), ("x", x.nrows()))
}
