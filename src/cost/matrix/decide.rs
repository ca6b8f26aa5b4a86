//! The actions with the least expected cost.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayView2, AsArray, Ix2};

use super::CostMatrix;
use super::choose::Chooser;
use crate::base::input::Empty;
use crate::base::memory;
use crate::base::probability::ProbabilityTable;
use crate::{Error, Float, Label, Result};

impl<L: Label, A: Label> CostMatrix<L, A> {
    /// The action with the least expected cost for each row of probabilities, whose columns follow
    /// [`classes`](Self::classes). See the [tie rule](Self#ties).
    ///
    /// # Errors
    ///
    /// If `probabilities` does not have a column for each class, or holds a row that is not
    /// [probabilities](crate#probabilities).
    pub fn decide<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array1<A>> {
        let p = self.probabilities(probabilities.into())?;
        self.named(&self.chooser().cheapest(&p)?)
    }

    /// The best decisions when at most `limit` rows can be given `action`, as with a review queue.
    ///
    /// Of the rows to which [`decide`](Self::decide) gives `action`, it is kept for those where it
    /// saves most over the next best action, and for the earliest on a tie. The others get that
    /// next best action.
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
        let scarce = self.actions.require("action", action)?;
        if self.actions.len() < 2 {
            return Err(Error::ClassCount {
                argument: "actions",
                found: self.actions.len(),
                expected: "2 or more, so that the rows past the limit have an action",
            });
        }
        let p = self.probabilities(probabilities.into())?;
        self.named(&self.chooser().rationed(&p, scarce, limit)?)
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
        self.chooser()
            .expected(&self.probabilities(probabilities.into())?)
    }

    pub(super) fn probabilities<'a, F: Float>(
        &self,
        view: ArrayView2<'a, F>,
    ) -> Result<ProbabilityTable<'a>> {
        ProbabilityTable::matrix("probabilities", view, self.classes.len(), Empty::Allow)
    }

    fn chooser(&self) -> Chooser<'_> {
        Chooser {
            costs: &self.costs,
            least: &self.least,
            actions: self.actions.len(),
            sorted: self.actions.positions(),
            preferred: self.preferred,
        }
    }

    fn named(&self, chosen: &[u32]) -> Result<Array1<A>> {
        let actions = chosen.iter().map(|&at| self.actions()[at as usize].clone());
        memory::collect("the result", actions).map(Array1::from)
    }
}
