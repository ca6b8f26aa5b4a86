//! Confidence intervals for any metric, by the stratified bootstrap.

use std::collections::BTreeMap;

use ndarray::AsArray;

use super::limits;
use crate::base::label::Encoded;
use crate::base::seed::Stream;
use crate::base::{input, memory, order, parallel};
use crate::{Error, Interval, Label, Result};

const WHAT: &str = "the bootstrap";
/// A failing metric is noticed after at most this many calls.
const RESAMPLES_PER_BATCH: usize = 256;

/// A percentile interval for any metric, from resamples that keep every class's size.
///
/// Each resample draws, for each class, as many rows as the class has, with replacement, so a rare
/// class never goes missing. The ends are quantiles of the metric over the resamples, interpolated
/// linearly, and the estimate is the metric of the rows as given.
///
/// The interval assumes independent rows and a fixed model, and takes the class sizes as given: it
/// leaves out any doubt about prevalence, on which precision and cost depend. With few rows in a
/// class it is too narrow, and if all of 5 positives were found, it puts recall between 1 and 1.
/// For one rate or an AUC, prefer the Wilson and DeLong intervals in [`metrics`](crate::metrics).
///
/// In 1,000 simulated samples with 200 negative rows and 400 resamples, the 95% interval covered a
/// true AUC of 0.84 in 795 with 5 positive rows, 910 with 20 and 953 with 100
/// (`cargo test --test all bootstrap -- --ignored --nocapture`).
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
    /// The earliest error from `metric`, as it is. Converted to that type: if `labels` is empty, the
    /// level is not between 0 and 1, there are too few resamples or too many to hold, or `metric`
    /// is ever `None` or not finite. No resample is skipped, as that would bias the interval.
    pub fn interval<'a, L: Label + 'a, T: Into<Option<f64>>, E: From<Error> + Send>(
        &self,
        labels: impl AsArray<'a, L>,
        metric: impl Fn(&[usize]) -> Result<T, E> + Sync,
        seed: u64,
    ) -> Result<Interval, E> {
        let labels = Encoded::new("labels", labels.into())?;
        let units = Units {
            strata: labels.rows_by_class(),
            of_row: memory::collect(WHAT, 0..labels.codes.len())?,
        };
        self.run(units, metric, seed)
    }

    /// As [`interval`](Self::interval), drawing whole groups, for rows that are not independent:
    /// the visits of a patient, or the [predictions of one row](super::OutOfFold::rows) in repeated
    /// cross-validation.
    ///
    /// Groups are drawn from among those that hold the same set of classes, so every class is in
    /// every resample. A group that is alone in its set is always drawn once and adds no spread,
    /// so with many classes mixed within groups the interval is too narrow.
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
        let mut groups = Encoded::new("groups", groups)?.rows_by_class();
        order::by_key(&mut groups, |rows| rows[0] as u64);

        let mut of_row = memory::filled(WHAT, labels.codes.len(), 0)?;
        let mut strata: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
        for rows in groups {
            rows.iter().for_each(|&row| of_row[row] = rows[0]);
            let mut classes: Vec<u32> = rows.iter().map(|&row| labels.codes[row]).collect();
            classes.sort_unstable();
            classes.dedup();
            strata.entry(classes).or_default().push(rows[0]);
        }
        let strata = strata.into_values().collect();
        self.run(Units { strata, of_row }, metric, seed)
    }

    fn run<T: Into<Option<f64>>, E: From<Error> + Send>(
        &self,
        mut units: Units,
        metric: impl Fn(&[usize]) -> Result<T, E> + Sync,
        seed: u64,
    ) -> Result<Interval, E> {
        let tail = (1.0 - input::unit_open("level", self.level)?) / 2.0;
        limits::resamples(self.resamples, tail.recip().round() as usize)?;
        let mut values = memory::with_capacity(WHAT, self.resamples)?;
        // In order of first row, so that the classes' names play no part.
        order::by_key(&mut units.strata, |stratum| stratum[0] as u64);

        let measure = |rows: &[usize], cause| -> Result<f64, E> {
            let value = metric(rows)?.into().filter(|value| value.is_finite());
            Ok(value.ok_or(Error::Undefined {
                quantity: "the bootstrap interval",
                class: None,
                cause,
            })?)
        };
        let cause = "the metric has no finite value on the rows as given, so check it on them";
        let estimate = measure(&memory::collect(WHAT, 0..units.of_row.len())?, cause)?;
        let cause = "the metric has no finite value on some resamples, so say what it should be \
                     there, as `unwrap_or(0.0)` does";
        while values.len() < self.resamples {
            let batch = (values.len()..self.resamples).take(RESAMPLES_PER_BATCH);
            let resample = |index| measure(&units.draw(Stream::new(seed, &[index]))?, cause);
            for value in parallel::map(batch, resample) {
                values.push(value?);
            }
        }
        values.sort_unstable_by(f64::total_cmp);
        let [lower, upper] = [tail, 1.0 - tail].map(|share| quantile(&values, share));
        Ok(Interval::new(estimate, lower, upper, self.level))
    }
}

/// What is drawn: rows or whole groups, each known by its first row.
struct Units {
    /// The units that are drawn in one another's place, ascending.
    strata: Vec<Vec<usize>>,
    of_row: Vec<usize>,
}

impl Units {
    /// The rows of one resample, ascending.
    fn draw(&self, mut stream: Stream) -> Result<Vec<usize>> {
        let mut times = memory::filled(WHAT, self.of_row.len(), 0_u32)?;
        for stratum in &self.strata {
            for _ in stratum {
                times[stratum[stream.below(stratum.len())]] += 1;
            }
        }
        let copies = self.of_row.iter().map(|&unit| times[unit] as usize);
        let mut rows = memory::with_capacity(WHAT, copies.clone().sum())?;
        for (row, copies) in copies.enumerate() {
            rows.extend(std::iter::repeat_n(row, copies));
        }
        Ok(rows)
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    let along = position.fract();
    ((1.0 - along) * below + along * above).clamp(below, above)
}
