//! The rows that a temperature is fitted to.

use super::curve::{MASKED, flatten, into_gaps};
use super::scores::Scores;
use crate::Result;
use crate::base::ties::{self, Tie};
use crate::base::weights::{WeightKind, Weights};
use crate::base::{float, memory};
use crate::calibration::evidence::{self, Direction};
use crate::calibration::limits;
use crate::calibration::sample::Sample;
use crate::calibration::tails::Tails;

const WHAT: &str = "a copy of the input";

/// The fitting rows, all of which have weight.
#[derive(Debug)]
pub(super) struct Rows {
    /// Row-major: as given at first, and then as gaps.
    pub(super) values: Vec<f64>,
    /// Each row's class and weight.
    pub(super) labels: Vec<(usize, f64)>,
    pub(super) classes: usize,
    /// The weight that counts as one row.
    pub(super) one_row: f64,
    pub(super) kind: WeightKind,
}

impl Rows {
    pub(super) fn new(
        codes: &[u32],
        classes: usize,
        weights: &Weights<'_>,
        scores: &Scores<'_>,
    ) -> Result<Self> {
        let kept = (0..codes.len()).filter(|&row| weights.get(row) > 0.0);
        let rows = kept.clone().count();
        let mut values = memory::filled(WHAT, memory::area(WHAT, rows, classes)?, 0.0)?;
        let mut labels = memory::with_capacity(WHAT, rows)?;
        let mut totals = vec![(0.0, 0.0); classes];
        for (row, cells) in kept.zip(values.chunks_exact_mut(classes)) {
            scores.read_row(row, cells);
            let (class, weight) = (codes[row] as usize, weights.get(row));
            labels.push((class, weight));
            totals[class] = (totals[class].0 + weight, totals[class].1 + 1.0);
        }
        Ok(Self {
            one_row: evidence::one_row(&totals),
            kind: weights.kind(),
            values,
            labels,
            classes,
        })
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.classes];
        for &(class, weight) in &self.labels {
            masses[class] += weight;
        }
        masses
    }

    /// What turns a mean log loss into a log likelihood.
    pub(super) fn size(&self) -> f64 {
        (self.masses().iter().sum::<f64>() / self.one_row).min(1e15)
    }

    /// Each row, with its class.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&[f64], usize)> + Clone {
        let classes = self.labels.iter().map(|&(class, _)| class);
        self.values.chunks_exact(self.classes).zip(classes)
    }

    /// Turns probabilities into logits, and gives the floor that they were raised to.
    pub(super) fn take_logarithms(&mut self) -> f64 {
        let floor = limits::floor(self.values.iter().copied());
        self.values.iter_mut().for_each(|p| *p = p.max(floor).ln());
        floor
    }

    /// A row whose own class is masked has infinite loss at every temperature, so it says nothing
    /// about which is best. Where masks are all that the logits hold, they are predicted labels,
    /// and such rows are the mistakes to learn from.
    pub(super) fn drop_impossible_rows(&mut self) {
        let possible = self.iter().filter(|(gaps, own)| gaps[*own] > MASKED);
        if !(possible.flat_map(|(gaps, _)| gaps)).any(|&gap| MASKED < gap && gap < 0.0) {
            return;
        }
        let (classes, mut kept) = (self.classes, 0);
        for row in 0..self.labels.len() {
            let start = row * classes;
            if self.values[start + self.labels[row].0] > MASKED {
                self.values
                    .copy_within(start..start + classes, kept * classes);
                self.labels[kept] = self.labels[row];
                kept += 1;
            }
        }
        self.values.truncate(kept * classes);
        self.labels.truncate(kept);
    }

    /// Refuses gaps of which most classes' columns plainly rank their own rows last.
    pub(super) fn check_direction(&self) -> Result<()> {
        let mut row = vec![0.0; self.classes];
        let log_sums = self.iter().map(|(gaps, _)| {
            row.copy_from_slice(gaps);
            float::softmax(&mut row)
        });
        let log_sums = memory::collect(WHAT, log_sums)?;
        let masses = self.masses();
        let present: Vec<usize> = (0..self.classes).filter(|&k| masses[k] > 0.0).collect();
        if present.len() < 2 {
            return Ok(());
        }
        let (mut forwards, majority) = (0, present.len().div_ceil(2));
        for class in present {
            forwards += usize::from(!self.direction(class, &log_sums)?.is_backwards());
            if forwards == majority {
                return Ok(());
            }
        }
        Err(evidence::backwards("the calibration"))
    }

    /// How the log probability of `class`, which has rows and not all of them, ranks them.
    fn direction(&self, class: usize, log_sums: &[f64]) -> Result<Direction> {
        let mut sides = [memory::with_capacity(WHAT, self.labels.len())?, Vec::new()];
        for (row, &(own, mass)) in self.labels.iter().enumerate() {
            let score = self.values[row * self.classes + class] - log_sums[row];
            sides[usize::from(own == class)].push(Tie { score, mass });
        }
        if self.kind == WeightKind::Counts {
            sides = sides.map(ties::group);
        }
        let [mut ties, positives] = sides;
        let negatives = ties.len();
        ties.extend(positives);
        let sample = match self.kind {
            WeightKind::Counts => Sample::of_counts(ties, negatives, self.one_row),
            WeightKind::Sampled => Sample::of_rows(ties, negatives),
        };
        Ok(sample.direction())
    }

    /// The flattened gaps, as if the model had only these classes, which include every row's own.
    pub(super) fn only(&self, classes: &[usize], tails: Tails) -> Result<Self> {
        let mut values = memory::with_capacity(WHAT, self.labels.len() * classes.len())?;
        for (gaps, _) in self.iter() {
            values.extend(classes.iter().map(|&class| flatten(gaps[class], tails)));
        }
        values.chunks_exact_mut(classes.len()).for_each(into_gaps);
        let renumbered =
            |&(own, weight): &(usize, f64)| (classes.partition_point(|&class| class < own), weight);
        Ok(Self {
            values,
            labels: memory::collect(WHAT, self.labels.iter().map(renumbered))?,
            classes: classes.len(),
            one_row: self.one_row,
            kind: self.kind,
        })
    }
}
