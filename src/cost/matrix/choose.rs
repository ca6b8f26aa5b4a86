//! Chooses the cheapest actions, identified by their positions.

use ndarray::Array2;

use crate::Result;
use crate::base::float::Precision;
use crate::base::probability::ProbabilityTable;
use crate::base::{memory, order, parallel};
use crate::cost::decisions::{break_even, for_each_row, ration};

/// The numbers of a [`CostMatrix`](super::CostMatrix).
pub(super) struct Chooser<'a> {
    pub(super) costs: &'a [f64],
    pub(super) least: &'a [f64],
    pub(super) actions: usize,
    /// The actions in sorted order, so that no tie depends on how they were listed.
    pub(super) sorted: &'a [usize],
    pub(super) preferred: Option<usize>,
}

impl Chooser<'_> {
    /// Each row's action of least expected cost.
    pub(super) fn cheapest(&self, p: &ProbabilityTable<'_>) -> Result<Vec<u32>> {
        self.choose(p, &self.tie_order())
    }

    /// As [`cheapest`](Self::cheapest), with `scarce`, which is not the only action, given to at
    /// most `limit` rows.
    pub(super) fn rationed(
        &self,
        p: &ProbabilityTable,
        scarce: usize,
        limit: usize,
    ) -> Result<Vec<u32>> {
        let mut order = self.tie_order();
        let best = self.choose(p, &order)?;
        let mut given = for_each_row(best.len(), 1, |row| best[row] as usize == scarce)?;
        order.retain(|&action| action != scarce);
        let mut chosen = self.choose(p, &order)?;
        ration(&mut given, limit, &|row| {
            let next_best = chosen[row] as usize;
            let saved = |class| self.row(class)[next_best] - self.row(class)[scarce];
            let terms = p.row(row).enumerate();
            terms.map(|(class, p)| p * saved(class)).sum()
        })?;
        for (choice, _) in chosen.iter_mut().zip(given).filter(|&(_, given)| given) {
            *choice = scarce as u32;
        }
        Ok(chosen)
    }

    /// The expected cost of every action on every row.
    pub(super) fn expected(&self, p: &ProbabilityTable<'_>) -> Result<Array2<f64>> {
        let cells = memory::area("the result", p.nrows(), self.actions)?;
        let mut all = memory::filled("the result", cells, 0.0)?;
        let size = parallel::rows_per_chunk(self.costs.len()) * self.actions;
        parallel::map_chunks_mut(&mut all, size, |start, chunk| {
            for (row, sums) in (start / self.actions..).zip(chunk.chunks_mut(self.actions)) {
                self.add_expected(sums, p.row(row), |_| 0.0);
            }
        });
        memory::matrix(p.nrows(), self.actions, all)
    }

    /// The actions, those that win ties first.
    fn tie_order(&self) -> Vec<usize> {
        let mut worst = vec![0.0_f64; self.actions];
        for (class, least) in self.least.iter().enumerate() {
            for (worst, cost) in worst.iter_mut().zip(self.row(class)) {
                *worst = worst.max((cost - least).abs());
            }
        }
        if let Some(action) = self.preferred {
            worst[action] = f64::NEG_INFINITY;
        }
        let mut order = self.sorted.to_vec();
        order::by_key(&mut order, |&action| order::float_key(worst[action]));
        order
    }

    /// For each row, the first action in `order` among those with the least expected cost.
    fn choose(&self, p: &ProbabilityTable<'_>, order: &[usize]) -> Result<Vec<u32>> {
        let precision = p.given().precision();
        if let Some((class, threshold)) = self.as_threshold(order) {
            let cut = precision.cut(threshold);
            let is_below = |row| p.for_threshold(row, class) < cut;
            return for_each_row(p.nrows(), 2, |row| order[usize::from(is_below(row))] as u32);
        }
        // Rounding to `f32` moves each of two equal sums by up to half its epsilon.
        let slack = match precision {
            Precision::Single => 1.0 + precision.epsilon(),
            Precision::Double => 1.0,
        };
        let mut chosen = memory::filled("the result", p.nrows(), 0)?;
        let size = parallel::rows_per_chunk(self.costs.len());
        parallel::map_chunks_mut(&mut chosen, size, |start, chunk| {
            let mut sums = vec![0.0; self.actions];
            for (row, choice) in (start..).zip(chunk) {
                sums.fill(0.0);
                // Subtracting each class's least cost keeps rounding out of the comparison.
                self.add_expected(&mut sums, p.unnormalized(row), |class| self.least[class]);
                let least = order
                    .iter()
                    .map(|&at| sums[at])
                    .fold(f64::INFINITY, f64::min);
                let cheapest = order.iter().find(|&&at| sums[at] <= least * slack);
                *choice = *cheapest.unwrap_or(&order[0]) as u32;
            }
        });
        Ok(chosen)
    }

    /// A choice between two actions on two classes, as the class that favours the first action and
    /// the probability from which it wins. This rounds exactly as `BinaryCosts` does.
    fn as_threshold(&self, order: &[usize]) -> Option<(usize, f64)> {
        let (&[first, second], 2) = (order, self.least.len()) else {
            return None;
        };
        let gain = |class| self.row(class)[second] - self.row(class)[first];
        let class = (0..2).find(|&class| gain(class) > 0.0 && gain(1 - class) < 0.0)?;
        Some((class, break_even(-gain(1 - class), gain(class))))
    }

    /// Adds each action's expected cost, counted from each class's `origin`, to `sums`.
    #[inline]
    fn add_expected(
        &self,
        sums: &mut [f64],
        probabilities: impl Iterator<Item = f64>,
        origin: impl Fn(usize) -> f64,
    ) {
        for (class, p) in probabilities.enumerate() {
            let origin = origin(class);
            for (sum, cost) in sums.iter_mut().zip(self.row(class)) {
                *sum += p * (cost - origin);
            }
        }
    }

    #[inline]
    fn row(&self, class: usize) -> &[f64] {
        &self.costs[class * self.actions..][..self.actions]
    }
}
