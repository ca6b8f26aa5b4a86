//! The ROC and precision-recall curves.

use super::Ranking;

/// Recall against the false positive rate at every threshold, from (0, 0) to (1, 1).
///
/// The three slices have one length. Join the points with straight lines.
#[derive(Debug, Clone, PartialEq)]
pub struct RocCurve {
    thresholds: Vec<f64>,
    false_positive_rates: Vec<f64>,
    recalls: Vec<f64>,
}

impl RocCurve {
    /// The thresholds: +∞, then each distinct score, descending.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The false positive rate at each threshold.
    pub fn false_positive_rates(&self) -> &[f64] {
        &self.false_positive_rates
    }

    /// The recall, or true positive rate, at each threshold.
    #[doc(alias = "true_positive_rates")]
    pub fn recalls(&self) -> &[f64] {
        &self.recalls
    }

    /// The points to plot, as (false positive rate, recall).
    pub fn points(
        &self,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone {
        pairs(&self.false_positive_rates, &self.recalls)
    }
}

/// Precision against recall at every threshold that flags something.
///
/// The three slices have one length. Draw steps, each precision reaching back to the previous
/// recall. scikit-learn lists the thresholds in the opposite order, and adds a point of precision 1
/// at recall 0, where precision is undefined.
#[derive(Debug, Clone, PartialEq)]
pub struct PrecisionRecallCurve {
    thresholds: Vec<f64>,
    recalls: Vec<f64>,
    precisions: Vec<f64>,
}

impl PrecisionRecallCurve {
    /// The thresholds: each distinct score, descending.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The recall at each threshold.
    pub fn recalls(&self) -> &[f64] {
        &self.recalls
    }

    /// The precision at each threshold.
    pub fn precisions(&self) -> &[f64] {
        &self.precisions
    }

    /// The points to plot, as (recall, precision).
    pub fn points(
        &self,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone {
        pairs(&self.recalls, &self.precisions)
    }
}

fn pairs<'a>(
    x: &'a [f64],
    y: &'a [f64],
) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone + 'a {
    x.iter().copied().zip(y.iter().copied())
}

impl Ranking {
    /// The ROC curve, with a point for every threshold.
    pub fn roc_curve(&self) -> RocCurve {
        let points = self
            .descent()
            .map(|(group, [tp, fp])| (group.score, fp / self.negatives, tp / self.positives));
        let origin = (f64::INFINITY, 0.0, 0.0);
        let (thresholds, false_positive_rates, recalls) =
            [origin].into_iter().chain(points).collect();
        RocCurve {
            thresholds,
            false_positive_rates,
            recalls,
        }
    }

    /// The precision-recall curve, with a point for every distinct score.
    pub fn precision_recall_curve(&self) -> PrecisionRecallCurve {
        let (thresholds, recalls, precisions) = self
            .descent()
            .map(|(group, [tp, fp])| (group.score, tp / self.positives, tp / (tp + fp)))
            .collect();
        PrecisionRecallCurve {
            thresholds,
            recalls,
            precisions,
        }
    }
}
