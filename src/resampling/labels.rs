//! Labels as class codes. Everywhere in this module, a `class` is a position among the sorted
//! classes.

use ndarray::ArrayView1;

use crate::base::error::name;
use crate::base::label::Encoded;
use crate::base::seed::Stream;
use crate::{Label, Result};

/// Gives a class's name for error messages. That is all that a sampler knows of the label type.
pub(super) type ClassNames<'a> = &'a (dyn Fn(usize) -> String + Sync);

pub(super) fn names<L: Label>(classes: &[L]) -> impl Fn(usize) -> String + Sync {
    |class| name(&classes[class])
}

/// Rows grouped by class. Each class has at least one.
#[derive(Debug, Clone)]
pub(super) struct GroupedLabels {
    /// For each row, its class.
    pub(super) codes: Vec<u32>,
    /// For each class, its number of rows.
    pub(super) counts: Vec<usize>,
    /// For each class, its rows, ascending.
    pub(super) rows: Vec<Vec<usize>>,
}

impl GroupedLabels {
    /// The sorted classes of `y`, and its rows grouped by them.
    pub(super) fn encode<L: Label>(y: ArrayView1<'_, L>) -> Result<(Vec<L>, Self)> {
        let encoded = Encoded::new("y", y)?;
        let labels = Self {
            rows: encoded.rows_by_class(),
            codes: encoded.codes,
            counts: encoded.counts,
        };
        Ok((encoded.classes, labels))
    }

    pub(super) fn nrows(&self) -> usize {
        self.codes.len()
    }

    #[inline]
    pub(super) fn class_of(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    /// For each class, how many of `rows` it has.
    pub(super) fn count(&self, rows: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.counts.len()];
        rows.into_iter()
            .for_each(|row| counts[self.class_of(row)] += 1);
        counts
    }

    /// The classes in order of their first rows, an order that renaming them does not change.
    pub(super) fn by_first_row(&self) -> Vec<usize> {
        let mut firsts: Vec<usize> = self.rows.iter().map(|rows| rows[0]).collect();
        firsts.sort_unstable();
        firsts.into_iter().map(|row| self.class_of(row)).collect()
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

    /// A sample of `sizes` rows of each class, ascending. `replaces` says which classes are drawn
    /// with replacement.
    pub(super) fn sample_all(
        &self,
        sizes: &[usize],
        replaces: &dyn Fn(usize) -> bool,
        seed: u64,
    ) -> Vec<usize> {
        let mut rows = Vec::with_capacity(sizes.iter().sum());
        for (class, &size) in sizes.iter().enumerate() {
            if replaces(class) {
                let (members, mut stream) = (&self.rows[class], self.stream(class, seed));
                rows.extend((0..size).map(|_| members[stream.below(members.len())]));
            } else {
                rows.extend(self.sample(class, size, seed));
            }
        }
        // A stable sort merges the classes' ascending runs.
        rows.sort();
        rows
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
