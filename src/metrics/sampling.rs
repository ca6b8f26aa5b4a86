//! Intervals for rows that were sampled with unequal chances.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, AsArray};

use super::moments::{self, Mean};
use super::{
    AucComparison, BinaryCounts, Binning, Ranking, Rate, Reliability, delong, labelled_rows, share,
};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::memory;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::weights::{self, Weights};
use crate::{Float, Interval, Label, Result};

/// Labelled rows whose weights say how many cases each stands for, not how often it was seen: the
/// way to get intervals after sampling.
///
/// Every other interval reads a weight of 200 as 200 rows, and is far too narrow for one row that
/// was kept out of 200. Here each class is worth its *effective size*, (Σw)² / Σw², which is its
/// number of rows if they weigh the same, and fewer if not. The estimates are those of the
/// `weighted` calls, and scaling all weights changes no interval.
///
/// The rows must have been drawn independently. Where the rows that decide a metric are heavier
/// than the rest of their class, as after sampling by score, the size is lowered to match. In
/// simulations of 600 rows sampled by class, by chance and by score, the 95% intervals covered 94 to
/// 99% of the time (`cargo run --release --example auc_coverage 1000`). With the weights read as
/// rows, that of the AUC covered 6 to 14%.
///
/// ```
/// use counterweight::metrics::{Ranking, Rate, SamplingWeights};
///
/// // One fraud in 200 was labelled, and one in 1,000 of the rest.
/// let actual = [vec!["fraud"; 100], vec!["ok"; 100]].concat();
/// let weights = [vec![200.0; 100], vec![1000.0; 100]].concat();
/// let scores: Vec<f64> = (50..150).chain(0..100).map(f64::from).collect();
///
/// let sample = SamplingWeights::new(&actual, &weights)?;
/// let auc = sample.ranking(&scores, &"fraud")?.roc_auc_interval(0.95)?;
/// assert_eq!(format!("{auc:.2}"), "0.88 (95% interval 0.82 to 0.92)");
///
/// let as_rows = Ranking::new(Weighted::counts(&actual, &weights), &scores, &"fraud")?.roc_auc_interval(0.95)?;
/// assert_eq!(format!("{as_rows:.2}"), "0.88 (95% interval 0.87 to 0.88)");
///
/// let flagged: Vec<bool> = scores.iter().map(|&score| score >= 90.0).collect();
/// let precision = sample.interval(&flagged, &"fraud", Rate::Precision, 0.95)?;
/// assert!(precision.upper() - precision.lower() > 0.3);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "importance_weights", alias = "kish")]
#[derive(Clone)]
pub struct SamplingWeights<L: Label> {
    classes: Vec<L>,
    rows: SampledRows,
}

impl<L: Label> SamplingWeights<L> {
    /// Declares the weights of the rows of `actual`, such as 1 over each one's chance of being
    /// kept.
    ///
    /// # Errors
    ///
    /// If `actual` is empty, or the [weights](crate#sample-weights) are not valid.
    pub fn new<'a, 'w, W: Float>(
        actual: impl AsArray<'a, L>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?.to_owned()?;
        let Encoded { classes, codes, .. } = Encoded::new("actual", actual)?;
        let rows = SampledRows {
            classes: classes.len(),
            codes,
            weights,
        };
        Ok(Self { classes, rows })
    }

    /// The weights, rescaled so that each class sums to its effective size.
    ///
    /// They are for any other call that reads weights as rows and looks only within classes, such
    /// as the validation rows of an [adjusted count](crate::prevalence::AdjustedCount). They lose
    /// the prevalence, so they do not suit precision, accuracy, calibration or costs.
    pub fn effective_weights(&self) -> Array1<f64> {
        self.rows.effective_weights()
    }

    /// As [`Ranking::weighted`], with a variance and an interval of the AUC that hold for these
    /// weights. For the interval of a rate at a threshold, use [`interval`](Self::interval).
    ///
    /// # Errors
    ///
    /// If there is not one score for each row, a score is NaN, or one side has no weight.
    pub fn ranking<'s, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Ranking>
    where
        L: Borrow<Q>,
    {
        let scores = labelled_rows::read_scores("scores", scores.into(), self.rows.len())?;
        let (sides, weights) = (self.sides(positive)?, &self.rows.weights);
        sides.require_both(&positive, weights)?;
        let ranking = Ranking::of_sides(&sides, &scores, weights)?;
        let sizes = delong::sample_sizes(&sides, &scores, weights, size_for_mean)?;
        Ok(ranking.with_sample_sizes(sizes))
    }

    /// As [`AucComparison::weighted`], with a standard error that holds for these weights.
    ///
    /// # Errors
    ///
    /// As for [`ranking`](Self::ranking), and if a side is worth fewer than two rows.
    pub fn auc_comparison<'f, 's, F: Float, S: Float, Q: Ord + Debug + ?Sized>(
        &self,
        first: impl AsArray<'f, F>,
        second: impl AsArray<'s, S>,
        positive: &Q,
    ) -> Result<AucComparison>
    where
        L: Borrow<Q>,
    {
        let first = labelled_rows::read_scores("first", first.into(), self.rows.len())?;
        let second = labelled_rows::read_scores("second", second.into(), self.rows.len())?;
        let (sides, weights) = (self.sides(positive)?, &self.rows.weights);
        sides.require_both(&positive, weights)?;
        AucComparison::of_sides(&sides, [&first, &second], weights, size_for_mean)
    }

    /// As [`BinaryCounts::interval`], for a rate of `decisions`, which are `true` for a flagged
    /// row.
    ///
    /// It is Wilson's interval at the effective size, widened on the side where the heavier rows
    /// are: one false alarm that stands for 1,000 makes precision uncertain, however many true ones
    /// were seen.
    ///
    /// # Errors
    ///
    /// If there is not one decision for each row, `level` is outside (0, 1), or the rate is
    /// undefined.
    pub fn interval<'d, Q: Ord + ?Sized>(
        &self,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
        rate: Rate,
        level: f64,
    ) -> Result<Interval>
    where
        L: Borrow<Q>,
    {
        let decisions = decisions.into();
        input::same_length(("decisions", decisions.len()), ("actual", self.rows.len()))?;
        let sides = self.sides(positive)?;
        self.rows
            .interval(&sides, &input::contiguous(decisions)?, rate, level)
    }

    /// As [`ConfusionMatrix::accuracy_interval`](super::ConfusionMatrix::accuracy_interval), for
    /// the classes in `predicted`.
    ///
    /// # Errors
    ///
    /// If there is not one prediction for each row, or `level` is outside (0, 1).
    pub fn accuracy_interval<'p>(
        &self,
        predicted: impl AsArray<'p, L>,
        level: f64,
    ) -> Result<Interval>
    where
        L: 'p,
    {
        let predicted = predicted.into();
        input::same_length(("predicted", predicted.len()), ("actual", self.rows.len()))?;
        let pairs = predicted.iter().zip(&self.rows.codes);
        let right = pairs.map(|(class, &code)| *class == self.classes[code as usize]);
        let right = memory::collect("the predictions", right)?;
        self.rows
            .interval(&self.rows.sides(None)?, &right, Rate::FlaggedRate, level)
    }

    /// As [`Reliability::weighted`], with bins whose intervals hold for these weights.
    ///
    /// # Errors
    ///
    /// If there is not one [probability](crate#probabilities) for each row, or `binning` is not
    /// valid.
    pub fn reliability<'p, F: Float, Q: Ord + ?Sized>(
        &self,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
        binning: Binning,
    ) -> Result<Reliability>
    where
        L: Borrow<Q>,
    {
        let p = probabilities.into();
        input::same_length(("probabilities", p.len()), ("actual", self.rows.len()))?;
        let p = ProbabilityVector::new("probabilities", p, Empty::Refuse)?;
        self.rows.reliability(&self.sides(positive)?, &p, binning)
    }

    fn sides<Q: Ord + ?Sized>(&self, positive: &Q) -> Result<Sides>
    where
        L: Borrow<Q>,
    {
        self.rows.sides(label::position(&self.classes, positive))
    }
}

/// Leaves out the rows, which can run to millions.
impl<L: Label> Debug for SamplingWeights<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SamplingWeights")
            .field("classes", &self.classes)
            .field("rows", &self.rows.len())
            .finish_non_exhaustive()
    }
}

#[derive(Clone)]
struct SampledRows {
    classes: usize,
    codes: Vec<u32>,
    weights: Weights<'static>,
}

impl SampledRows {
    fn len(&self) -> usize {
        self.codes.len()
    }

    fn sides(&self, positive: Option<usize>) -> Result<Sides> {
        Sides::of_codes(&self.codes, positive)
    }

    fn effective_weights(&self) -> Array1<f64> {
        let classes = self.loads(self.classes, |row| self.codes[row] as usize);
        let rescaled = |(row, &code): (usize, &u32)| match self.weights.get(row) {
            0.0 => 0.0,
            weight => weight / classes[code as usize].weight.value,
        };
        self.codes.iter().enumerate().map(rescaled).collect()
    }

    /// The load of each of `cells` cells. `cell` is asked only about rows that have weight.
    fn loads(&self, cells: usize, cell: impl Fn(usize) -> usize) -> Vec<Load> {
        let mut loads = vec![Load::default(); cells];
        for row in (0..self.len()).filter(|&row| self.weights.get(row) > 0.0) {
            loads[cell(row)].add(self.weights.get(row));
        }
        loads
    }

    fn interval(&self, sides: &Sides, flags: &[bool], rate: Rate, level: f64) -> Result<Interval> {
        input::unit_open("level", level)?;
        let (share, mass) =
            BinaryCounts::of_sides(sides, flags, &self.weights).share_and_size(rate)?;
        let cells = self.loads(4, |row| {
            BinaryCounts::cell_of(sides.is_positive[row], flags[row])
        });
        let size = |part: &[usize]| {
            // Cells 0 and 2 hold the positive rows, and cells 1 and 3 the negative ones.
            let own = Load::of(part.iter().map(|&cell| cells[cell]));
            own.size(
                mass,
                Load::of(part.iter().flat_map(|&cell| [cells[cell], cells[cell ^ 2]])),
            )
        };
        let (_, part, rest) = rate.cells();
        share::interval(share, usable([size(part), size(rest)]), level)
    }

    fn reliability(
        &self,
        sides: &Sides,
        p: &ProbabilityVector,
        binning: Binning,
    ) -> Result<Reliability> {
        let side = |row: usize| usize::from(!sides.is_positive[row]);
        let whole = self.loads(2, side);
        let reliability = Reliability::of_sides(sides, p, binning, &self.weights)?;
        Ok(reliability.with_sample_sizes(p, |bins, bin_of| {
            let cells = self.loads(2 * bins, |row| 2 * bin_of(row).min(bins - 1) + side(row));
            let sizes = |bin: &[Load]| {
                let mass = bin[0].weight.mass + bin[1].weight.mass;
                usable([0, 1].map(|side| bin[side].size(mass, whole[side])))
            };
            cells.chunks_exact(2).map(sizes).collect()
        }))
    }
}

/// How many equally weighted rows give as precise a mean of `values`: the effective size, or fewer
/// if the values far from the mean are those of heavy rows.
fn size_for_mean(values: &[f64], weights: &[f64]) -> f64 {
    let (rows, mass) = (values.iter().zip(weights), weights.iter().sum::<f64>());
    let center = moments::mean(rows.clone().map(|(&value, &weight)| (value, weight)));
    let heavy = moments::mean(rows.map(|(value, &w)| (w, w / mass * (value - center).powi(2))));
    weights::effective_size(weights.iter().copied()).min(mass / heavy)
}

/// How heavy some rows are. Their total weight varies as if it were made of rows that each weigh
/// Σw² / Σw, which is the mean of the weights weighted by themselves.
#[derive(Debug, Clone, Copy, Default)]
struct Load {
    rows: f64,
    weight: Mean,
}

impl Load {
    fn add(&mut self, weight: f64) {
        self.rows += 1.0;
        self.weight.add(weight, weight);
    }

    fn of(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self::default(), |mut all, part| {
            all.rows += part.rows;
            all.weight.merge(part.weight);
            all
        })
    }

    /// How many rows like these make up `mass`, or `None` if their side has none.
    ///
    /// One more row is taken from the `whole` of their side, since a few rows, or none, may have
    /// missed the heavy ones.
    fn size(self, mass: f64, whole: Self) -> Option<f64> {
        let mut weight = Mean::default();
        weight.add(self.weight.value, self.rows);
        weight.add(whole.weight.value, 1.0);
        (whole.rows > 0.0).then(|| mass / weight.value)
    }
}

/// A side with no rows is taken to be like the other, which has some.
fn usable([first, second]: [Option<f64>; 2]) -> [f64; 2] {
    [first.or(second), second.or(first)].map(|size| size.unwrap_or(1.0))
}
