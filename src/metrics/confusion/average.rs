//! Averages of a metric over the classes.

use super::ConfusionMatrix;
use crate::base::error::name;
use crate::base::float::power_of_two_below;
use crate::metrics::{BinaryCounts, MetricValue, metric_value};
use crate::{Error, Label, Result};

/// What an average does with a class whose value is undefined, such as the precision of a class
/// that is never predicted.
#[doc(alias = "zero_division")]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Undefined {
    /// Counts it as 0, as scikit-learn does by default.
    Zero,
    /// Counts it as 1.
    One,
    /// Leaves the class out.
    Skip,
    /// Returns an error that names the class.
    Error,
}

impl<L: Label> ConfusionMatrix<L> {
    /// The sum of every class's counts. Its metrics are the micro averages.
    ///
    /// Each mistake is one false positive and one false negative, so micro precision, recall and F1
    /// all equal the matrix's accuracy.
    pub fn micro(&self) -> BinaryCounts {
        self.per_class[1..]
            .iter()
            .fold(self.per_class[0], BinaryCounts::plus)
    }

    /// The mean of `metric` over the classes, each counting once.
    ///
    /// Macro F1 is the mean of each class's F1, not the F1 of macro precision and macro recall.
    ///
    /// ```
    /// use counterweight::metrics::{BinaryCounts, ConfusionMatrix, Undefined};
    ///
    /// // Class 2 is only predicted, so it has no recall.
    /// let matrix = ConfusionMatrix::new(&[0, 0, 1, 1], &[0, 2, 1, 1])?;
    /// assert_eq!(matrix.macro_average(BinaryCounts::recall, Undefined::Skip)?, 0.75);
    /// assert_eq!(matrix.macro_average(BinaryCounts::recall, Undefined::Zero)?, 0.5);
    /// let f2 = matrix.macro_average(|counts| counts.f_beta(2.0), Undefined::Zero)?;
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `metric` fails, a value is undefined under [`Undefined::Error`], or every class is
    /// skipped.
    pub fn macro_average<V: MetricValue>(
        &self,
        metric: impl FnMut(&BinaryCounts) -> V,
        undefined: Undefined,
    ) -> Result<f64> {
        self.average(metric, undefined, |_| 1.0)
    }

    /// The mean of `metric` over the classes, each weighted by its actual rows (its support).
    ///
    /// A class with no actual rows plays no part. The common classes dominate: weighted recall is
    /// accuracy.
    ///
    /// # Errors
    ///
    /// As [`macro_average`](Self::macro_average).
    pub fn weighted_average<V: MetricValue>(
        &self,
        metric: impl FnMut(&BinaryCounts) -> V,
        undefined: Undefined,
    ) -> Result<f64> {
        self.average(metric, undefined, BinaryCounts::positives)
    }

    fn average<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&BinaryCounts) -> V,
        undefined: Undefined,
        weight: fn(&BinaryCounts) -> f64,
    ) -> Result<f64> {
        let mut terms = Vec::new();
        for (class, counts) in self.per_class().filter(|(_, counts)| weight(counts) > 0.0) {
            let value = match (metric_value::read(metric(&counts))?, undefined) {
                (Some(value), _) => value,
                (None, Undefined::Zero) => 0.0,
                (None, Undefined::One) => 1.0,
                (None, Undefined::Skip) => continue,
                (None, Undefined::Error) => {
                    return Err(Error::Undefined {
                        quantity: "the metric",
                        class: Some(name(class)),
                        cause: "choose `Undefined::Zero`, `One` or `Skip` to average it anyway",
                    });
                }
            };
            terms.push((value, weight(&counts)));
        }
        let total: f64 = terms.iter().map(|&(_, weight)| weight).sum();
        // Weights that sum to less than 1 keep the sum of finite values finite.
        let unit = 2.0 * power_of_two_below(total);
        let products = terms.iter().map(|(value, weight)| value * (weight / unit));
        metric_value::read(products.sum::<f64>() / (total / unit))?.ok_or(Error::Undefined {
            quantity: "the average",
            class: None,
            cause: "the metric is undefined for every class, or its infinite values cancel",
        })
    }
}
