//! The calibration set of temperature scaling.

use super::curve::{MASKED, flatten, subtract_largest};
use super::scores::{ScoreKind, ScoreMatrix};
use crate::Result;
use crate::base::ties::{self, Tie};
use crate::base::weights::{WeightKind, Weights, effective_size};
use crate::base::{memory, parallel};
use crate::calibration::evidence::{self, Direction};
use crate::calibration::limits;
use crate::calibration::sorted_scores::LARGEST_COUNT;
use crate::calibration::tails::Tails;

const WHAT: &str = "a copy of the input";

/// The rows whose weight is above 0.
#[derive(Debug)]
pub(super) struct CalibrationSet {
    /// Row-major: as given at first, and then as relative logits.
    pub(super) values: Vec<f64>,
    /// Each row's class and weight.
    pub(super) labels: Vec<(usize, f64)>,
    pub(super) classes: usize,
    /// The weight that counts as one row.
    pub(super) one_row: f64,
    pub(super) kind: WeightKind,
}

impl CalibrationSet {
    pub(super) fn new(
        codes: &[u32],
        classes: usize,
        weights: &Weights<'_>,
        scores: &ScoreMatrix<'_>,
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

    /// The effective sample size, which turns a mean log loss into a log likelihood.
    pub(super) fn size(&self) -> f64 {
        (self.masses().iter().sum::<f64>() / self.one_row).min(LARGEST_COUNT)
    }

    /// Each row, with its class.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&[f64], usize)> + Clone {
        let classes = self.labels.iter().map(|&(class, _)| class);
        self.values.chunks_exact(self.classes).zip(classes)
    }

    /// Turns the values into relative logits. For probabilities, returns the floor that they were
    /// raised to.
    pub(super) fn make_relative(&mut self, kind: ScoreKind) -> Option<f64> {
        let floor =
            (kind == ScoreKind::Probabilities).then(|| limits::floor(self.values.iter().copied()));
        for_each_row(&mut self.values, self.classes, &|_, row| {
            if let Some(floor) = floor {
                row.iter_mut().for_each(|p| *p = p.max(floor).ln());
            }
            subtract_largest(row);
        });
        floor
    }

    /// Drops the rows whose own class is masked, since their loss is infinite at every temperature.
    /// If the logits hold only masks, they are predicted labels, and those rows are kept: they are
    /// the mistakes to learn from.
    pub(super) fn drop_impossible_rows(&mut self) {
        let possible = self.iter().filter(|(logits, own)| logits[*own] > MASKED);
        if !(possible.flat_map(|(logits, _)| logits)).any(|&logit| MASKED < logit && logit < 0.0) {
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

    /// Returns an error if most classes' columns clearly rank their own rows last.
    pub(super) fn check_direction(&self) -> Result<()> {
        let mut log_sums = memory::filled(WHAT, self.labels.len(), 0.0)?;
        let rows_per_task = parallel::rows_per_chunk(self.classes);
        parallel::map_chunks_mut(&mut log_sums, rows_per_task, |first, log_sums| {
            let rows = self.values[first * self.classes..].chunks_exact(self.classes);
            for (log_sum, logits) in log_sums.iter_mut().zip(rows) {
                *log_sum = logits.iter().map(|logit| logit.exp()).sum::<f64>().ln();
            }
        });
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

    /// How the log probability of `class` ranks its rows against the others. There are rows of both
    /// kinds.
    fn direction(&self, class: usize, log_sums: &[f64]) -> Result<Direction> {
        let rows = |positive: bool| {
            let rows = self.labels.iter().enumerate();
            let rows = rows.filter(move |(_, label)| (label.0 == class) == positive);
            rows.map(|(row, &(_, mass))| Tie {
                score: self.values[row * self.classes + class] - log_sums[row],
                mass,
            })
        };
        // Only the class's own rows are sorted, so all classes together cost one sort of the rows.
        let mut positives = memory::with_capacity(WHAT, rows(true).count())?;
        positives.extend(rows(true));
        let positives = ties::group(positives);
        // The weight of the positive rows from each distinct score upwards.
        let mut from = memory::filled(WHAT, positives.len() + 1, 0.0)?;
        for (at, tie) in positives.iter().enumerate().rev() {
            from[at] = from[at + 1] + tie.mass;
        }
        let (mut negatives, mut outranked) = (0.0, 0.0);
        for Tie { score, mass } in rows(false) {
            let at = positives.partition_point(|tie| tie.score < score);
            let tied = positives.get(at).filter(|tie| tie.score == score);
            outranked += mass * ((from[at] - tied.map_or(0.0, |tie| tie.mass / 2.0)) / from[0]);
            negatives += mass;
        }
        let sizes = match self.kind {
            WeightKind::Counts => {
                [negatives, from[0]].map(|mass| (mass / self.one_row).min(LARGEST_COUNT))
            }
            WeightKind::Sampled => {
                [false, true].map(|positive| effective_size(rows(positive).map(|row| row.mass)))
            }
        };
        Ok(Direction {
            auc: outranked / negatives,
            sizes,
        })
    }

    /// The flattened relative logits of only these `classes`, which include every row's own.
    pub(super) fn only(&self, classes: &[usize], tails: Tails) -> Result<Self> {
        let mut values = memory::filled(WHAT, self.labels.len() * classes.len(), 0.0)?;
        for_each_row(&mut values, classes.len(), &|row, into| {
            let all = &self.values[row * self.classes..][..self.classes];
            (into.iter_mut().zip(classes))
                .for_each(|(to, &class)| *to = flatten(all[class], tails));
            if classes.len() < self.classes {
                subtract_largest(into);
            }
        });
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

/// Changes each row of a row-major matrix, on several threads.
fn for_each_row(values: &mut [f64], columns: usize, change: &(dyn Fn(usize, &mut [f64]) + Sync)) {
    let size = parallel::rows_per_chunk(columns) * columns;
    parallel::map_chunks_mut(values, size, |start, chunk| {
        let rows = (start / columns..).zip(chunk.chunks_exact_mut(columns));
        rows.for_each(|(row, values)| change(row, values));
    });
}
