//! The metrics of the four counts.
//!
//! Where a metric is a fraction of whole numbers it is computed with one rounding, so that two
//! thresholds which tie in exact arithmetic also tie in a search.

use super::BinaryCounts;
use crate::Result;
use crate::base::float::power_of_two_below;
use crate::base::float::ratio;
use crate::base::input;
use crate::metrics::agreement::Agreement;

impl BinaryCounts {
    /// The share of rows that are positive.
    #[inline]
    pub fn prevalence(&self) -> f64 {
        self.positives() / self.total()
    }

    /// The share of rows that are flagged.
    #[inline]
    pub fn flagged_rate(&self) -> f64 {
        (self.flagged() / self.total()).min(1.0)
    }

    /// The share of decisions that are correct, (TP + TN) / total.
    #[inline]
    pub fn accuracy(&self) -> f64 {
        (self.true_positives + self.true_negatives) / self.total()
    }

    /// TP / (TP + FN), the true positive rate or sensitivity. `None` without positive rows.
    #[doc(alias = "sensitivity", alias = "true_positive_rate")]
    #[inline]
    pub fn recall(&self) -> Option<f64> {
        ratio(self.true_positives, self.positives())
    }

    /// TN / (TN + FP), the true negative rate. `None` without negative rows.
    #[doc(alias = "true_negative_rate")]
    #[inline]
    pub fn specificity(&self) -> Option<f64> {
        ratio(self.true_negatives, self.negatives())
    }

    /// FP / (TN + FP), which is 1 − specificity. `None` without negative rows.
    #[inline]
    pub fn false_positive_rate(&self) -> Option<f64> {
        ratio(self.false_positives, self.negatives())
    }

    /// FN / (TP + FN), which is 1 − recall. `None` without positive rows.
    #[inline]
    pub fn false_negative_rate(&self) -> Option<f64> {
        ratio(self.false_negatives, self.positives())
    }

    /// TP / (TP + FP), the positive predictive value. `None` if nothing is flagged.
    #[doc(alias = "ppv")]
    #[inline]
    pub fn precision(&self) -> Option<f64> {
        ratio(self.true_positives, self.flagged())
    }

    /// TN / (TN + FN), the negative predictive value. `None` if everything is flagged.
    #[doc(alias = "negative_predictive_value")]
    #[inline]
    pub fn npv(&self) -> Option<f64> {
        let passed = self.true_negatives + self.false_negatives;
        ratio(self.true_negatives, passed)
    }

    /// Precision over prevalence: how many times better the flagged rows are than a random pick.
    /// `None` if nothing is flagged or no row is positive.
    #[inline]
    pub fn lift(&self) -> Option<f64> {
        ratio(self.precision()?, self.prevalence())
    }

    /// 2 TP / (2 TP + FP + FN), the harmonic mean of precision and recall.
    ///
    /// It is defined even where precision or recall is not: `None` only if every row is a true
    /// negative.
    #[inline]
    pub fn f1(&self) -> Option<f64> {
        let hits = 2.0 * self.true_positives;
        ratio(hits, hits + self.false_positives + self.false_negatives)
    }

    /// (1 + β²) TP / ((1 + β²) TP + FP + β² FN), which counts recall β times as much as precision.
    /// `None` only if every row is a true negative.
    ///
    /// # Errors
    ///
    /// If `beta` is not finite and above 0.
    #[inline]
    pub fn f_beta(&self, beta: f64) -> Result<Option<f64>> {
        let square = input::positive("beta", beta)?.powi(2);
        if self.true_positives == 0.0 {
            return Ok(self.f1());
        }
        let unit = power_of_two_below(self.flagged() + self.false_negatives);
        let [tp, fp, fn_, _] = self.cells().map(|count| count / unit);
        // Dividing through by the larger of 1 and β² keeps every term finite.
        let (fp_weight, fn_weight) = (square.recip().min(1.0), square.min(1.0));
        let hits = (fp_weight + fn_weight) * tp;
        let value = ratio(hits, hits + fp_weight * fp + fn_weight * fn_);
        Ok(value.or(Some(0.0)))
    }

    /// (recall + specificity) / 2. `None` unless there are both positive and negative rows.
    ///
    /// Any constant prediction gets 1/2, whatever the prevalence.
    #[inline]
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let [tp, fp, fn_, tn] = self.scaled_by_class();
        let (positives, negatives) = (tp + fn_, fp + tn);
        ratio(tp * negatives + tn * positives, 2.0 * positives * negatives)
    }

    /// Recall + specificity − 1: balanced accuracy rescaled so that chance gets 0. Also called
    /// Youden's J or informedness. `None` unless there are both positive and negative rows.
    #[doc(alias = "youden", alias = "informedness")]
    #[inline]
    pub fn adjusted_balanced_accuracy(&self) -> Option<f64> {
        let [tp, fp, fn_, tn] = self.scaled_by_class();
        ratio(tp * tn - fp * fn_, (tp + fn_) * (fp + tn))
    }

    /// √(recall × specificity). `None` unless there are both positive and negative rows.
    #[doc(alias = "geometric_mean_score")]
    #[inline]
    pub fn g_mean(&self) -> Option<f64> {
        let [tp, fp, fn_, tn] = self.scaled_by_class();
        ratio(tp * tn, (tp + fn_) * (fp + tn)).map(f64::sqrt)
    }

    /// (1 + α (recall − specificity)) × recall × specificity: the squared G-mean, tilted toward
    /// recall. The usual α is 0.1. `None` unless there are both positive and negative rows.
    ///
    /// # Errors
    ///
    /// If `alpha` is outside [0, 1].
    #[doc(alias = "iba")]
    pub fn index_balanced_accuracy(&self, alpha: f64) -> Result<Option<f64>> {
        let alpha = input::unit_closed("alpha", alpha)?;
        let rates = self.recall().zip(self.specificity());
        Ok(rates.map(|(tpr, tnr)| (1.0 + alpha * (tpr - tnr)) * tpr * tnr))
    }

    /// Matthews' correlation, (TP TN − FP FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN)).
    ///
    /// `None` if the actual classes or the decisions are all the same, where scikit-learn gives 0.
    #[doc(alias = "matthews_corrcoef")]
    pub fn mcc(&self) -> Option<f64> {
        self.agreement().mcc()
    }

    /// Cohen's kappa, (accuracy − chance) / (1 − chance), where chance is the accuracy of as many
    /// flags placed at random. `None` if all rows are true positives, or all true negatives.
    #[doc(alias = "cohen_kappa_score")]
    pub fn kappa(&self) -> Option<f64> {
        self.agreement().kappa()
    }

    fn agreement(&self) -> Agreement {
        let [tp, fp, fn_, tn] = self.cells();
        Agreement::new(&[*self, Self::from_cells([tn, fn_, fp, tp])])
    }

    /// The cells, with each actual class scaled by a power of two so that products neither overflow
    /// nor round.
    #[inline]
    fn scaled_by_class(&self) -> [f64; 4] {
        let [tp, fp, fn_, tn] = self.cells();
        let [positive, negative] = [self.positives(), self.negatives()].map(power_of_two_below);
        [tp / positive, fp / negative, fn_ / positive, tn / negative]
    }
}
