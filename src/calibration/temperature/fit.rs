//! From labelled rows to a curve: which rows and classes take part, and what the others get.

use super::curve::{Curve, WIDEST_GAP, into_gaps};
use super::likelihood;
use super::scores::{Kind, Scores};
use crate::Result;
use crate::base::solve::bisect;
use crate::base::weights::Weights;
use crate::base::{float, memory};
use crate::calibration::limits;

const WHAT: &str = "a copy of the input";

/// A gap below this is a mask. One of −1e9 comes a little short in a row of negative logits.
const MASKED: f64 = -0.999 * WIDEST_GAP;

/// The fitting rows, all of which have weight.
#[derive(Debug)]
pub(super) struct Rows {
    /// Row-major: as given at first, and then as gaps.
    pub(super) values: Vec<f64>,
    /// Each row's class and weight.
    pub(super) labels: Vec<(usize, f64)>,
    pub(super) classes: usize,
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
        for (row, cells) in kept.zip(values.chunks_exact_mut(classes)) {
            scores.read_row(row, cells);
            labels.push((codes[row] as usize, weights.get(row)));
        }
        Ok(Self {
            values,
            labels,
            classes,
        })
    }

    pub(super) fn fit(mut self, kind: Kind, bias_corrected: bool) -> Result<Curve> {
        let floor = (kind == Kind::Probabilities).then(|| self.take_logarithms());
        self.values
            .chunks_exact_mut(self.classes)
            .for_each(into_gaps);
        self.drop_impossible_rows();
        let (temperature, mut biases) = if bias_corrected && self.masses().contains(&0.0) {
            self.fit_around_absent_classes()?
        } else {
            likelihood::fit(self, bias_corrected)?
        };
        let mean = biases.iter().sum::<f64>() / biases.len() as f64;
        biases.iter_mut().for_each(|bias| *bias -= mean);
        Ok(Curve {
            temperature,
            biases,
            floor,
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

    /// The weight that counts as one row.
    pub(super) fn one_row(&self) -> f64 {
        self.labels.iter().fold(1.0, |least, row| row.1.min(least))
    }

    fn iter(&self) -> impl Iterator<Item = (&[f64], usize)> + Clone {
        let classes = self.labels.iter().map(|&(class, _)| class);
        self.values.chunks_exact(self.classes).zip(classes)
    }

    /// Turns probabilities into logits, and gives the floor that they were raised to.
    fn take_logarithms(&mut self) -> f64 {
        let floor = limits::floor(self.values.iter().copied());
        let own_floor = limits::floor_of_own_class(floor, self.iter().map(|(p, own)| p[own]));
        for (row, &(own, _)) in self.values.chunks_exact_mut(self.classes).zip(&self.labels) {
            row[own] = row[own].max(own_floor);
            row.iter_mut().for_each(|p| *p = p.max(floor).ln());
        }
        floor
    }

    /// A row whose own class is masked has infinite loss at every temperature, so it says nothing
    /// about which is best. Where masks are all that the logits hold, they are predicted labels,
    /// and such rows are the mistakes to learn from.
    fn drop_impossible_rows(&mut self) {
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

    /// The likeliest bias of a class without rows is −∞. So the others are fitted among
    /// themselves, and the absent ones then share what Good and Turing expect of unseen classes.
    fn fit_around_absent_classes(&self) -> Result<(f64, Vec<f64>)> {
        let masses = self.masses();
        let (present, absent): (Vec<usize>, Vec<usize>) =
            (0..self.classes).partition(|&class| masses[class] > 0.0);
        let (temperature, fitted) = likelihood::fit(self.only(&present)?, true)?;
        let usual = fitted.iter().sum::<f64>() / fitted.len() as f64;
        let mut biases = vec![usual; self.classes];
        for (&class, bias) in present.iter().zip(fitted) {
            biases[class] = bias;
        }

        let mut logits = Vec::new();
        let log_odds_of_absence = self.iter().map(|(gaps, _)| {
            let [absent, present] = [&absent, &present].map(|classes| {
                logits.clear();
                logits.extend(classes.iter().map(|&k| gaps[k] / temperature + biases[k]));
                float::softmax(&mut logits)
            });
            absent - present
        });
        let log_odds: Vec<f64> = log_odds_of_absence.collect();
        let (total, one_row) = (masses.iter().sum::<f64>(), self.one_row());
        let seen_once = present.iter().filter(|&&k| masses[k] < 2.0 * one_row);
        let unseen = (seen_once.count() as f64).max(0.5) * one_row;
        let factor = bisect(f64::MIN_POSITIVE, 1.0_f64.next_up(), |factor| {
            let (rows, offset) = (log_odds.iter().zip(&self.labels), factor.ln());
            let mass: f64 = rows
                .map(|(z, row)| row.1 * float::sigmoid(z + offset))
                .sum();
            mass / total <= unseen / (total + unseen)
        });
        absent
            .iter()
            .for_each(|&class| biases[class] += factor.ln());
        Ok((temperature, biases))
    }

    /// The same rows as if the model had only these classes, which include every row's own.
    fn only(&self, classes: &[usize]) -> Result<Self> {
        let mut values = memory::with_capacity(WHAT, self.labels.len() * classes.len())?;
        for (gaps, _) in self.iter() {
            values.extend(classes.iter().map(|&class| gaps[class]));
        }
        values.chunks_exact_mut(classes.len()).for_each(into_gaps);
        let renumbered =
            |&(own, weight): &(usize, f64)| (classes.partition_point(|&class| class < own), weight);
        Ok(Self {
            values,
            labels: memory::collect(WHAT, self.labels.iter().map(renumbered))?,
            classes: classes.len(),
        })
    }
}
