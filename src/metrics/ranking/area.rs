//! Areas under the ROC and precision-recall curves.

use super::Ranking;
use crate::base::float::power_of_two_below;
use crate::base::ties::SortedScores;
use crate::{Error, Result};

impl Ranking {
    /// The area under the ROC curve: the chance that a positive row outscores a negative one, with
    /// a tie counting half. Chance is 1/2 at any prevalence.
    ///
    /// If this is all you need, [`roc_auc`](crate::metrics::roc_auc) is faster on a rare class.
    pub fn roc_auc(&self) -> f64 {
        let [positive_unit, negative_unit] =
            [self.positives, self.negatives].map(power_of_two_below);
        let [positives, mut negatives] = self.sides.each_ref().map(SortedScores::ties);
        let (mut above, mut passed, mut pairs) = (0.0, 0.0, 0.0);
        for tie in positives.rev() {
            let between = negatives.take_above(tie.score) / negative_unit;
            let tied = negatives.add_down_to(tie.score, 0.0) / negative_unit;
            let own = tie.mass / positive_unit;
            pairs += between * above + tied * (above + own / 2.0);
            (above, passed) = (above + own, passed + between + tied);
        }
        // With all pairs summed in the same way as the ordered ones, a perfect ranking gets
        // exactly 1, whatever the weights.
        let rest = negatives.total() / negative_unit;
        ((pairs + rest * above) / ((passed + rest) * above)).min(1.0)
    }

    /// The area under the ROC curve up to a false positive rate of `max_fpr`, from 0 to `max_fpr`.
    ///
    /// # Errors
    ///
    /// If `max_fpr` is not above 0 and at most 1.
    pub fn partial_roc_auc(&self, max_fpr: f64) -> Result<f64> {
        Ok(self.mean_recall(max_fpr)? * max_fpr)
    }

    /// The [partial area](Self::partial_roc_auc) A rescaled so that chance gets 1/2 and perfection
    /// 1 (McClish's correction): with m = `max_fpr`, (1 + (A − m²/2) / (m − m²/2)) / 2.
    ///
    /// This is what scikit-learn's `roc_auc_score` returns when given `max_fpr`.
    ///
    /// # Errors
    ///
    /// If `max_fpr` is not above 0 and at most 1.
    pub fn standardized_partial_roc_auc(&self, max_fpr: f64) -> Result<f64> {
        let chance = max_fpr / 2.0;
        Ok((1.0 + (self.mean_recall(max_fpr)? - chance) / (1.0 - chance)) / 2.0)
    }

    /// The mean height of the ROC curve over false positive rates up to `max_fpr`.
    fn mean_recall(&self, max_fpr: f64) -> Result<f64> {
        if !(max_fpr > 0.0 && max_fpr <= 1.0) {
            let expected = "a false positive rate above 0 and at most 1";
            return Err(Error::parameter("max_fpr", max_fpr, expected));
        }
        let (mut mean, mut fpr, mut recall) = (0.0, 0.0, 0.0);
        for (group, [tp, fp]) in self.descent() {
            let width = group.negatives / self.negatives;
            if width > 0.0 {
                let covered = width.min(max_fpr - fpr);
                let rise = group.positives / self.positives * (covered / width);
                mean += covered / max_fpr * (recall + rise / 2.0);
            }
            (fpr, recall) = (fp / self.negatives, tp / self.positives);
            if fpr >= max_fpr {
                break;
            }
        }
        Ok(mean.min(1.0))
    }

    /// The mean, over the positive rows, of the precision at each one's score:
    /// Σ (R_t − R_(t−1)) P_t over the thresholds t, with recall R and precision P.
    ///
    /// It is the area under the precision-recall curve drawn as steps; joining the points with
    /// lines would overstate it. Constant scores give the prevalence, so compare models only at the
    /// [same prevalence](Self::at_prevalence).
    #[doc(alias = "average_precision_score", alias = "pr_auc")]
    pub fn average_precision(&self) -> f64 {
        let unit = power_of_two_below(self.positives);
        let [positives, mut negatives] = self.sides.each_ref().map(SortedScores::ties);
        let (mut tp, mut fp, mut area) = (0.0, 0.0, 0.0);
        for tie in positives.rev() {
            (tp, fp) = (tp + tie.mass, negatives.add_down_to(tie.score, fp));
            area += tie.mass / unit * (tp / (tp + fp));
        }
        area / (self.positives / unit)
    }
}
