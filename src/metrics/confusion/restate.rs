//! A confusion matrix at another prevalence.

use super::cells::MatrixCell;
use super::counts::MatrixCounts;
use super::{ConfusionMatrix, sample};
use crate::base::label;
use crate::metrics::basis::Basis;
use crate::metrics::{BinaryCounts, restate};
use crate::prevalence::Prevalence;
use crate::{Error, Label, Result};

impl<L: Label> ConfusionMatrix<L> {
    /// Restates the matrix at another prevalence, to show what precision will be in production.
    ///
    /// Each row is rescaled to its class's share of the same total, so recalls stay as they are. A
    /// class that `prevalence` lacks is left with no actual rows. This assumes label shift: only
    /// the prevalence changes, not the cases within a class, nor the classifier. Intervals still
    /// use the number of rows that were counted. With sampling weights that differ within a class,
    /// they take every row to be as heavy as the heaviest; [`BinaryCounts::at_prevalence`] gives
    /// narrower intervals.
    ///
    /// ```
    /// use counterweight::{metrics::ConfusionMatrix, ndarray::array, prevalence::Prevalence};
    ///
    /// let counts = array![[90.0, 10.0], [10.0, 90.0]];
    /// let tested = ConfusionMatrix::from_counts(&counts, ["fraud", "ok"])?;
    /// assert_eq!(tested.class(&"fraud")?.precision(), Some(0.9));
    ///
    /// let deployed = tested.at_prevalence(&Prevalence::new([("fraud", 0.01), ("ok", 0.99)])?)?;
    /// assert!(deployed.class(&"fraud")?.precision() < Some(0.09));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `prevalence` gives a share to a class that has no actual rows here.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        let counts = self.counts();
        let (total, per_class) = (counts.total(), counts.per_class());
        let mut masses = vec![0.0; self.classes.len()];
        for (class, share) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
            let at = label::require_in_rows("prevalence", ("actual", &self.classes), class)?;
            if per_class[at].positives() == 0.0 {
                let remedy = "measure on rows of that class, or give it a share of 0";
                return Err(Error::missing_class("actual", class, remedy));
            }
            masses[at] = restate::restated(share, total)?;
        }
        let cells = counts.cells.iter().map(|&cell| {
            let class = cell.actual as usize;
            let count = cell.count / per_class[class].positives() * masses[class];
            MatrixCell { count, ..cell }
        });
        let rows = match counts.basis {
            Basis::Sampled(_) => {
                sample::restated_sizes(&Vec::from_iter(counts.summaries()), per_class)
            }
            _ => per_class.iter().map(BinaryCounts::positives).collect(),
        };
        let basis = counts.basis.clone().restated(rows);
        let counts = MatrixCounts::new(counts.classes, cells.collect(), basis);
        Ok(Self::from_parts(
            self.classes.clone(),
            self.declared.clone(),
            counts,
        ))
    }
}
