//! The actions with the least expected cost.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayView2, AsArray, Ix2};

use super::CostMatrix;
use crate::base::probability::ProbabilityRows;
use crate::base::{label, memory, parallel};
use crate::cost::decisions::{break_even, for_each_row, ration};
use crate::{Error, Float, Label, Result};

impl<L: Label, A: Label> CostMatrix<L, A> {
    /// The action with the least expected cost for each row of class probabilities. See the
    /// [tie rule](Self#ties).
    ///
    /// # Errors
    ///
    /// If `probabilities` is empty, does not have a column for each class, or holds a row that is
    /// not [probabilities](crate#probabilities).
    pub fn decide<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array1<A>> {
        let p = self.probabilities(probabilities.into())?;
        self.named(&self.choose(&p, &self.tie_order())?)
    }

    /// The best decisions when at most `limit` rows can be given `action`, as with a review queue.
    ///
    /// Of the rows to which [`decide`](Self::decide) gives it, those keep it where it saves most
    /// over the next best action, and the earliest on a tie. The others get that next best action.
    ///
    /// ```
    /// use counterweight::{cost::CostMatrix, ndarray::array};
    ///
    /// let costs = array![[2.0, 100.0, 0.0], [2.0, 0.0, 20.0]];
    /// let costs = CostMatrix::with_actions(["fraud", "ok"], ["review", "pay", "block"], &costs)?;
    ///
    /// let p = array![[0.05, 0.95], [0.2, 0.8], [0.7, 0.3]];
    /// assert_eq!(costs.decide(&p)?, array!["review", "review", "review"]);
    /// assert_eq!(costs.select(&p, &"review", 1)?, array!["pay", "review", "block"]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide), and if `action` is not listed or is the only one.
    pub fn select<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
        action: &Q,
        limit: usize,
    ) -> Result<Array1<A>>
    where
        A: Borrow<Q>,
    {
        let scarce = label::require("action", &self.actions, action)?;
        if self.actions.len() < 2 {
            return Err(Error::ClassCount {
                argument: "actions",
                found: self.actions.len(),
                expected: "2 or more, so that the rows past the limit have an action",
            });
        }
        let (p, mut order) = (self.probabilities(probabilities.into())?, self.tie_order());
        let best = self.choose(&p, &order)?;
        let mut given = for_each_row(best.len(), 1, |row| best[row] as usize == scarce)?;
        order.retain(|&action| action != scarce);
        let mut chosen = self.choose(&p, &order)?;
        ration(&mut given, limit, |row| {
            let next_best = chosen[row] as usize;
            let saved = |class| self.row(class)[next_best] - self.row(class)[scarce];
            let terms = p.row(row).enumerate();
            terms.map(|(class, p)| p * saved(class)).sum()
        })?;
        for (choice, _) in chosen.iter_mut().zip(given).filter(|&(_, given)| given) {
            *choice = scarce as u32;
        }
        self.named(&chosen)
    }

    /// The expected cost of every action on every row, with a column for each of
    /// [`actions`](Self::actions).
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide).
    pub fn action_costs<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array2<f64>> {
        let p = self.probabilities(probabilities.into())?;
        let actions = self.actions.len();
        let cells = memory::area("the result", p.nrows(), actions)?;
        let mut all = memory::filled("the result", cells, 0.0)?;
        let size = parallel::rows_per_chunk(self.costs.len()) * actions;
        parallel::map_chunks_mut(&mut all, size, |start, chunk| {
            for (row, sums) in (start / actions..).zip(chunk.chunks_mut(actions)) {
                self.add_expected(sums, p.row(row), |_| 0.0);
            }
        });
        memory::matrix(p.nrows(), actions, all)
    }

    pub(super) fn probabilities<'a, F: Float>(
        &self,
        view: ArrayView2<'a, F>,
    ) -> Result<ProbabilityRows<'a, F>> {
        ProbabilityRows::new("probabilities", view, self.classes.len())
    }

    /// The actions, those that win ties first.
    fn tie_order(&self) -> Vec<usize> {
        let mut worst = vec![0.0_f64; self.actions.len()];
        for (class, least) in self.least.iter().enumerate() {
            for (worst, cost) in worst.iter_mut().zip(self.row(class)) {
                *worst = worst.max((cost - least).abs());
            }
        }
        if let Some(action) = self.preferred {
            worst[action] = f64::NEG_INFINITY;
        }
        let mut order: Vec<usize> = (0..worst.len()).collect();
        order.sort_by(|&a, &b| worst[a].total_cmp(&worst[b]));
        order
    }

    /// For each row, the first action in `order` among those with the least expected cost.
    fn choose<F: Float>(&self, p: &ProbabilityRows<'_, F>, order: &[usize]) -> Result<Vec<u32>> {
        if let Some((class, threshold)) = self.as_threshold(order) {
            let is_below = |row| p.row(row).nth(class) < Some(threshold);
            return for_each_row(p.nrows(), 2, |row| order[usize::from(is_below(row))] as u32);
        }
        let mut chosen = memory::filled("the result", p.nrows(), 0)?;
        let size = parallel::rows_per_chunk(self.costs.len());
        parallel::map_chunks_mut(&mut chosen, size, |start, chunk| {
            let mut sums = vec![0.0; self.actions.len()];
            for (row, choice) in (start..).zip(chunk) {
                sums.fill(0.0);
                // What a class costs whatever is done would only blur the comparison.
                self.add_expected(&mut sums, p.unnormalized(row), |class| self.least[class]);
                let cheaper = |best, next| if sums[next] < sums[best] { next } else { best };
                *choice = order.iter().copied().fold(order[0], cheaper) as u32;
            }
        });
        Ok(chosen)
    }

    /// A choice between two actions on two classes, as the class that favours the first action and
    /// the probability from which it wins. This rounds exactly as `BinaryCosts` does.
    fn as_threshold(&self, order: &[usize]) -> Option<(usize, f64)> {
        let (&[first, second], 2) = (order, self.classes.len()) else {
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

    fn named(&self, chosen: &[u32]) -> Result<Array1<A>> {
        let actions = chosen.iter().map(|&at| self.actions[at as usize].clone());
        memory::collect("the result", actions).map(Array1::from)
    }
}
