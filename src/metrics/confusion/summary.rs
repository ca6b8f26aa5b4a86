//! The metrics of a whole matrix.

use super::{ConfusionMatrix, sample, sizes};
use crate::metrics::agreement::Agreement;
use crate::metrics::basis::{self, Basis};
use crate::metrics::share;
use crate::{Interval, Label, Result};

impl<L: Label> ConfusionMatrix<L> {
    /// The share of rows predicted correctly. It is high even for a model that ignores a rare
    /// class.
    pub fn accuracy(&self) -> f64 {
        let diagonal = self
            .counts()
            .cells
            .iter()
            .filter(|c| c.actual == c.predicted);
        diagonal.fold(0.0, |sum, cell| sum + cell.count) / self.total()
    }

    /// The confidence interval for the accuracy, by the methods and under the assumptions of
    /// [`BinaryCounts::interval`](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or a [restated](Self::at_prevalence) matrix was merged in.
    pub fn accuracy_interval(&self, level: f64) -> Result<Interval> {
        let counts = self.counts();
        let sizes = match &counts.basis {
            Basis::Counted => [self.total(); 2],
            Basis::Restated(rows) => sizes::for_accuracy(&counts.cells, counts.per_class(), rows),
            Basis::Sampled(_) => {
                let summaries = Vec::from_iter(counts.summaries());
                return sample::accuracy_interval(&summaries, self.accuracy(), level);
            }
            Basis::Derived => return Err(basis::no_interval()),
        };
        share::interval(self.accuracy(), sizes, level)
    }

    /// The mean recall of the K classes that have actual rows. A constant prediction gets 1 / K.
    ///
    /// `None` if K is 1, or a [declared](Self::with_classes) class has no actual rows.
    #[doc(alias = "balanced_accuracy_score")]
    pub fn balanced_accuracy(&self) -> Option<f64> {
        self.recalls().map(|recalls| mean(&recalls))
    }

    /// (K × balanced accuracy − 1) / (K − 1), so that chance gets 0 and perfection 1.
    ///
    /// `None` if [`balanced_accuracy`](Self::balanced_accuracy) is `None`.
    pub fn adjusted_balanced_accuracy(&self) -> Option<f64> {
        let recalls = self.recalls()?;
        Some((recalls.iter().sum::<f64>() - 1.0) / (recalls.len() - 1) as f64)
    }

    /// The geometric mean of the recalls, which is 0 if any class is never recognised.
    ///
    /// `None` if [`balanced_accuracy`](Self::balanced_accuracy) is `None`.
    #[doc(alias = "geometric_mean_score")]
    pub fn g_mean(&self) -> Option<f64> {
        // A product of thousands of recalls would underflow.
        let logs: Vec<f64> = self.recalls()?.into_iter().map(f64::ln).collect();
        Some(mean(&logs).exp())
    }

    /// Matthews' correlation between the actual and the predicted class, from −1 to 1.
    ///
    /// With n rows, c of them right, t_k actually in class k and p_k predicted so, it is
    /// (c n − Σ p_k t_k) / √((n² − Σ p_k²)(n² − Σ t_k²)). `None` if the actual classes or the
    /// predictions are all the same, where scikit-learn gives 0.
    #[doc(alias = "matthews_corrcoef")]
    pub fn mcc(&self) -> Option<f64> {
        Agreement::new(self.counts().per_class()).mcc()
    }

    /// Cohen's kappa, (accuracy − chance) / (1 − chance), where chance is the accuracy of the same
    /// predictions in a random order. `None` if one cell of the diagonal holds every row.
    #[doc(alias = "cohen_kappa_score")]
    pub fn kappa(&self) -> Option<f64> {
        Agreement::new(self.counts().per_class()).kappa()
    }

    /// The recalls that a balanced metric is taken over, if it is defined.
    fn recalls(&self) -> Option<Vec<f64>> {
        let mut recalls = Vec::new();
        for (counts, &declared) in self.counts().per_class().iter().zip(&self.declared) {
            match counts.recall() {
                None if declared => return None,
                recall => recalls.extend(recall),
            }
        }
        (recalls.len() >= 2).then_some(recalls)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
