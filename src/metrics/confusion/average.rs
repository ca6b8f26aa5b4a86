//! Averages of a metric over the classes.

use super::ConfusionMatrix;
use crate::metrics::{Average, BinaryCounts, MetricValue, Undefined};
use crate::{Label, Result};

impl<L: Label> ConfusionMatrix<L> {
    /// The sum of every class's counts. Its metrics are the micro averages.
    ///
    /// Each wrong prediction is one false positive and one false negative, so micro precision,
    /// recall and F1 all equal the matrix's accuracy. Each row is counted once for every class, so
    /// for an interval use [`accuracy_interval`](Self::accuracy_interval).
    pub fn micro(&self) -> BinaryCounts {
        let per_class = self.counts().per_class();
        per_class[1..]
            .iter()
            .fold(per_class[0], BinaryCounts::plus)
            .derived()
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
    /// As for [`macro_average`](Self::macro_average).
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
        let mut average = Average::new(undefined);
        for (class, counts) in self.per_class().filter(|(_, counts)| weight(counts) > 0.0) {
            average.add(class, Some(metric(&counts)), weight(&counts))?;
        }
        average.finish()
    }
}
