//! What decisions cost under a [`CostMatrix`].

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::CostMatrix;
use crate::base::input;
use crate::base::weights::Weights;
use crate::cost::summary::{CostSummary, Ledger};
use crate::data::Weighted;
use crate::metrics::ConfusionMatrix;
use crate::{Float, Label, Result};

impl<L: Label> CostMatrix<L> {
    /// The cost of counted predictions, such as counts merged over batches or
    /// [restated](ConfusionMatrix::at_prevalence) at the prevalence of deployment.
    ///
    /// # Errors
    ///
    /// If a counted row has a class or a prediction that is not listed, or the total does not fit
    /// `f64`.
    pub fn cost_of(&self, counts: &ConfusionMatrix<L>) -> Result<CostSummary> {
        let cells = counts.cells().map(|(actual, predicted, count)| {
            let class = self.classes.require("counts", actual)?;
            let action = self.actions.require("counts", predicted)?;
            Ok((class, action, count, 1.0))
        });
        let cells: Vec<_> = cells.collect::<Result<_>>()?;
        self.price(counts.total(), cells.into_iter())
    }
}

impl<L: Label, A: Label> CostMatrix<L, A> {
    /// The realised cost of the actions in `decisions`, given the labels. A row of
    /// [weight](Weighted) 0 may have any class and action.
    ///
    /// # Errors
    ///
    /// If `actual` is empty, the lengths differ, a class or an action is not listed, or the total
    /// does not fit `f64`.
    pub fn realized_cost<'a, 'd>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        decisions: impl AsArray<'d, A>,
    ) -> Result<CostSummary>
    where
        L: 'a,
        A: 'd,
    {
        let (actual, weights) = actual.into().read("actual")?;
        self.realized(actual, decisions.into(), &weights)
    }

    /// The expected cost of the actions in `decisions`, given calibrated `probabilities`.
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide), and if there are no rows, the lengths differ, an action is
    /// not listed, or the total does not fit `f64`.
    pub fn expected_cost<'a, 'd, F: Float>(
        &self,
        probabilities: impl Into<Weighted<'a, F, Ix2>>,
        decisions: impl AsArray<'d, A>,
    ) -> Result<CostSummary>
    where
        A: 'd,
    {
        let (probabilities, weights) = probabilities.into().read("probabilities")?;
        self.expected(probabilities, decisions.into(), &weights)
    }

    fn realized(
        &self,
        actual: ArrayView1<'_, L>,
        decisions: ArrayView1<'_, A>,
        weights: &Weights<'_>,
    ) -> Result<CostSummary> {
        input::same_length(("decisions", decisions.len()), ("actual", actual.len()))?;
        let classes = self.classes.codes("actual", actual, weights)?;
        self.price_rows(decisions, weights, |row| [(classes[row] as usize, 1.0)])
    }

    fn expected<F: Float>(
        &self,
        p: ArrayView2<'_, F>,
        decisions: ArrayView1<'_, A>,
        weights: &Weights<'_>,
    ) -> Result<CostSummary> {
        input::same_length(("decisions", decisions.len()), ("probabilities", p.nrows()))?;
        let p = self.probabilities(p)?;
        input::non_empty("probabilities", p.nrows())?;
        self.price_rows(decisions, weights, |row| p.row(row).enumerate())
    }

    /// `classes` gives the classes that a row may have, each with its probability.
    fn price_rows<I: IntoIterator<Item = (usize, f64)>>(
        &self,
        decisions: ArrayView1<'_, A>,
        weights: &Weights<'_>,
        classes: impl Fn(usize) -> I,
    ) -> Result<CostSummary> {
        let actions = self.actions.codes("decisions", decisions, weights)?;
        let cells = actions.iter().enumerate().flat_map(|(row, &action)| {
            let (classes, weight) = (classes(row).into_iter(), weights.get(row));
            classes.map(move |(class, p)| (class, action as usize, weight, p))
        });
        self.price(weights.total(actions.len()), cells)
    }

    /// Each cell is a class, an action, a weight and the share of that weight which has the class.
    fn price(
        &self,
        total_weight: f64,
        cells: impl Iterator<Item = (usize, usize, f64, f64)>,
    ) -> Result<CostSummary> {
        let mut ledger = Ledger::new(self.actions.len(), total_weight);
        let mut masses = vec![0.0; self.classes.len()];
        cells.for_each(|(class, action, weight, share)| {
            let mass = ledger.mass(weight) * share;
            ledger.add_decisions(mass, self.row(class)[action], self.least[class]);
            masses[class] += mass;
        });
        for (class, mass) in masses.into_iter().enumerate() {
            ledger.add_cases(mass, self.row(class), self.least[class]);
        }
        ledger.finish()
    }
}
