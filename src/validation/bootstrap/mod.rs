//! Confidence intervals for any metric, by the bootstrap.

mod ends;
mod units;

use ndarray::AsArray;

use self::ends::MetricValues;
use self::units::{SamplingUnits, WHAT};
use super::limits;
use crate::base::label::Encoded;
use crate::base::seed::Stream;
use crate::base::{input, memory, parallel};
use crate::{Error, Interval, Label, Result};

/// A failing metric is noticed after at most this many calls.
const RESAMPLES_PER_BATCH: usize = 256;
/// The draws that show how much of the variance is due to the rarest class.
const RAREST_REDRAWS: usize = 64;

/// A bootstrap confidence interval for any metric of a fixed model on independent rows.
///
/// Each resample draws as many rows as there are, with replacement, and one more for any class that
/// would be missing. So class sizes vary, as they do between samples: precision and cost depend on
/// them. The estimate is the metric of the rows as given.
///
/// The bounds are quantiles of the metric over the resamples, widened for small classes. If all of
/// 10 positives were found, every resample has a recall of 1, and the interval is still 0.72 to 1.
/// With thousands of rows in each class it is the percentile interval.
///
/// # Limits
///
/// The metric is evaluated only on rows that were seen, so no bootstrap can tell how much an unseen
/// kind of row would change it. The widening therefore makes two assumptions:
///
/// - The metric is on the scale of a rate. If it never left [0, 1] it is assumed to stay there. One
///   unseen row in n is assumed to move it by at most 1 / n of that range, or of the estimate if
///   that is larger.
/// - The metric depends on the rarest class, and with more than two classes on all of them equally.
///   For one class of many, pass `labels` that say whether a row is of that class. For a
///   false-positive rate, pass only the negative rows.
///
/// **A cost can break the first assumption.** If no false negative was seen, the metric never
/// reveals what one costs, and the upper bound can be far too low. Use
/// [`BinaryCosts::mean_cost_interval`](crate::cost::BinaryCosts::mean_cost_interval), which knows
/// both costs. For other costs, divide the mean cost by the largest cost of one row, and multiply
/// the bounds back.
///
/// For one rate or an AUC, the intervals in [`metrics`](crate::metrics) need neither assumption.
///
/// ```
/// use counterweight::ndarray::{Array1, Axis};
/// use counterweight::{metrics::ConfusionMatrix, validation::Bootstrap};
///
/// let actual = Array1::from_shape_fn(200, |row| row < 40);
/// let predicted = Array1::from_shape_fn(200, |row| (10..60).contains(&row));
///
/// let balanced_accuracy = |rows: &[usize]| {
///     let [actual, predicted] = [&actual, &predicted].map(|all| all.select(Axis(0), rows));
///     ConfusionMatrix::new(&actual, &predicted).map(|matrix| matrix.balanced_accuracy())
/// };
/// let interval = Bootstrap::new().interval(&actual, balanced_accuracy, 42)?;
/// assert_eq!(interval.estimate(), 0.8125);
/// assert!(interval.contains(0.76) && !interval.contains(0.7));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Bootstrap {
    resamples: usize,
    level: f64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self::new()
    }
}

impl Bootstrap {
    /// A 95% interval from 2,000 resamples.
    pub fn new() -> Self {
        Self {
            resamples: 2000,
            level: 0.95,
        }
    }

    /// The number of resamples, enough for one to fall beyond each end: 40 at a level of 0.95. The
    /// default is 2,000, and the limit a million.
    #[must_use]
    pub fn resamples(mut self, resamples: usize) -> Self {
        self.resamples = resamples;
        self
    }

    /// The confidence level, above 0 and below 1. The default is 0.95.
    #[must_use]
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// The interval of `metric`, which is given row indices, ascending and with repeats.
    ///
    /// `metric` yields an `f64` or an `Option<f64>`, and is called from several threads. It picks
    /// the rows out of whatever it needs: predictions, weights, costs. To compare two models,
    /// return the difference between them on the same rows.
    ///
    /// A closure must name its error type, as in `Ok::<_, counterweight::Error>(value)`. The error
    /// crosses threads, so a boxed one is `Box<dyn std::error::Error + Send + Sync>`.
    ///
    /// # Errors
    ///
    /// The earliest error from `metric`, as it is. Also, converted to that type, if `labels` is
    /// empty, the level is not between 0 and 1, the resamples are outside their limits, or `metric`
    /// is ever `None` or not finite. No resample is skipped, as that would bias the interval.
    pub fn interval<'a, L: Label + 'a, T: Into<Option<f64>>, E: From<Error> + Send>(
        &self,
        labels: impl AsArray<'a, L>,
        metric: impl Fn(&[usize]) -> Result<T, E> + Sync,
        seed: u64,
    ) -> Result<Interval, E> {
        let labels = Encoded::new("labels", labels.into())?;
        let units = SamplingUnits::new(labels.rows_by_class(), None)?;
        self.run(units, metric, seed)
    }

    /// As [`interval`](Self::interval), drawing whole groups, for rows that are not independent:
    /// the visits of a patient, or the [predictions of one row](crate::pipeline::OutOfFold::rows)
    /// in repeated cross-validation.
    ///
    /// Every class is in every resample, and a class's sample size is the number of groups that
    /// hold it. A few dozen of the calls to `metric` redraw or repeat only the rarest class's rows
    /// of each group.
    ///
    /// # Errors
    ///
    /// As for [`interval`](Self::interval), and if `groups` and `labels` differ in length.
    pub fn interval_groups<'a, 'g, L, G, T: Into<Option<f64>>, E: From<Error> + Send>(
        &self,
        labels: impl AsArray<'a, L>,
        groups: impl AsArray<'g, G>,
        metric: impl Fn(&[usize]) -> Result<T, E> + Sync,
        seed: u64,
    ) -> Result<Interval, E>
    where
        L: Label + 'a,
        G: Label + 'g,
    {
        let (labels, groups) = (labels.into(), groups.into());
        input::same_length(("groups", groups.len()), ("labels", labels.len()))?;
        let labels = Encoded::new("labels", labels)?;
        let groups = Encoded::new("groups", groups)?.rows_by_class();
        let units = SamplingUnits::new(labels.rows_by_class(), Some(groups))?;
        self.run(units, metric, seed)
    }

    fn run<T: Into<Option<f64>>, E: From<Error> + Send>(
        &self,
        units: SamplingUnits,
        metric: impl Fn(&[usize]) -> Result<T, E> + Sync,
        seed: u64,
    ) -> Result<Interval, E> {
        let tail = (1.0 - input::unit_open("level", self.level)?) / 2.0;
        limits::resamples(self.resamples, tail.recip().round() as usize)?;
        let measure = |rows: &[usize], cause| -> Result<f64, E> {
            let value = metric(rows)?.into().filter(|value| value.is_finite());
            Ok(value.ok_or(Error::Undefined {
                quantity: "the bootstrap interval",
                class: None,
                cause,
            })?)
        };
        let cause = "the metric has no finite value on the rows as given, so check it on them";
        let estimate = measure(&memory::collect(WHAT, 0..units.rows())?, cause)?;
        let cause = "the metric has no finite value on some resamples, so say what it should be \
                     there, as `unwrap_or(0.0)` does";
        let measure_all = |count: usize, draw: &(dyn Fn(usize) -> Result<Vec<usize>> + Sync)| {
            let mut values = memory::with_capacity(WHAT, count)?;
            while values.len() < count {
                let batch = (values.len()..count).take(RESAMPLES_PER_BATCH);
                for value in parallel::map(batch, |index| measure(&draw(index)?, cause)) {
                    values.push(value?);
                }
            }
            Ok::<_, E>(values)
        };
        let draw = |index| units.draw(Stream::new(seed, &[index]));
        let mut resamples = measure_all(self.resamples, &draw)?;
        resamples.sort_unstable_by(f64::total_cmp);
        let redraw = |index| units.rarest_redrawn(Stream::new(seed, &[index, 1]));
        let values = MetricValues {
            estimate,
            resamples,
            rarest_redrawn: measure_all(RAREST_REDRAWS, &redraw)?,
            rarest_doubled: measure(&units.rarest_doubled()?, cause)?,
        };
        let [lower, upper] = values.ends(self.level, units.rarest_size(), units.classes());
        Ok(Interval::new(estimate, lower, upper, self.level))
    }
}
