//! A test of the assumption behind every estimate: that only the prevalence has changed.

mod binning;
mod statistic;
pub(super) mod two_classes;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{AsArray, Ix2};

use self::binning::ScoreBins;
use self::statistic::{BinShares, Histograms};
use super::effective::AddDeviation;
use super::sample::{ProbabilityRows, ValidationRows, ValidationSet};
use crate::base::special::chi_squared;
use crate::base::table;
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

const BINS_PER_CLASS: usize = 5;
const MAX_BINS: usize = 10_000;

/// The statistic multiplies rounding errors by the number of rows.
const MAX_ROWS: f64 = 1e13;

/// The fewest rows that a default bin holds on average, for the chi-squared approximation to apply.
const ROWS_PER_BIN: f64 = 10.0;

/// Tests whether new rows' scores could be a mixture of the validation classes' scores.
///
/// Every estimator here, and [`PriorShift`](super::PriorShift), assumes label shift: each class
/// looks as it did, and only the prevalence has changed. A small p-value says that more has
/// changed, so neither an estimate nor a correction should be trusted until there are fresh labels.
/// A large one does not prove the assumption: a change within a class can look just like a change
/// of prevalence, and one within a rare class barely moves the scores at all.
///
/// The scores are put into bins of about equal mass, half of which comes from the new rows and half
/// from the validation classes in equal parts. Under the hypothesis, class `k` falls in bin `b` with
/// some probability `M_kb`, and a new row with probability `Σ_k q_k M_kb`. Both `M` and `q` are
/// fitted by maximum likelihood, so the noise of both sets of rows is allowed for. The statistic is
///
/// ```text
/// G = 2 Σ observed ln(observed / expected)
/// ```
///
/// over the bins of the new rows and of each validation class. It is compared with a chi-squared
/// distribution whose degrees of freedom are the number of bins minus the number of classes with
/// `q_k` above 0. The rows must be independent, and the model must not have been fitted on the
/// validation rows. The probabilities need not be calibrated.
///
/// The validation rows must be scored by the very model that scores the new ones. Out-of-fold
/// scores come from other models than the one refitted on all rows, and the test rightly rejects
/// them. It is also valid only once: repeated on batch after batch, it is bound to raise a false
/// alarm. For a stream, use a [`Monitor`](super::Monitor).
///
/// With many classes the test loses power, and its time grows with the cube of their number. With
/// more than two, the search for `q` can also end at a local maximum of the likelihood, which
/// overstates `G`. To check one class, merge all the others and test two.
///
/// ```
/// use counterweight::prevalence::MixtureTest;
///
/// let scores = |low, middle, high| [vec![0.1; low], vec![0.5; middle], vec![0.9; high]].concat();
/// let actual = [vec!["ok"; 100], vec!["fraud"; 100]].concat();
/// let validation = [scores(70, 20, 10), scores(10, 20, 70)].concat();
///
/// // Any mixture of these classes has a fifth of its scores in the middle.
/// let test = MixtureTest::new();
/// let fewer_frauds = test.test_binary(&actual, &validation, &scores(640, 200, 160), &"fraud")?;
/// assert!(fewer_frauds.p_value() > 0.5);
/// let drifted = test.test_binary(&actual, &validation, &scores(400, 500, 100), &"fraud")?;
/// assert!(drifted.p_value() < 0.001);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MixtureTest {
    bins: Option<usize>,
}

impl MixtureTest {
    /// The test with its default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// About how many bins to use: more than there are classes, and at most 10,000. Tied scores can
    /// leave fewer.
    ///
    /// The default is 5 for each class, or fewer if a bin would hold less than 10 rows of either
    /// set, but at least 2 for each class. With sparser bins the p-value is rough.
    #[must_use]
    pub fn bins(mut self, bins: usize) -> Self {
        self.bins = Some(bins);
        self
    }

    /// Tests the `new` rows against `validation` rows of classes `actual`. Both hold the same
    /// model's [probabilities](crate#probabilities), with one column for each class.
    ///
    /// Either set may be [`Weighted`]. Sampled rows count at their [effective sample
    /// size](crate::manual::estimation#weighted-rows), which errs towards a large p-value.
    ///
    /// # Errors
    ///
    /// - If an input is empty, `actual` and `validation` differ in length, `actual` has fewer than 2
    ///   or more than 2,000 classes, a matrix has the wrong number of columns or does not hold
    ///   probabilities, or the number of bins is out of range.
    /// - If the weights are not valid or leave a class with none, or counts add up to more than 1e13.
    /// - [`Error::Undefined`] if the scores fill no more bins than there are classes, as hard
    ///   predictions do.
    pub fn test<'a, 'v, 'n, F: Float, L: Label + 'a>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        validation: impl AsArray<'v, F, Ix2>,
        new: impl Into<Weighted<'n, F, Ix2>>,
    ) -> Result<GoodnessOfFit> {
        let validation = ValidationSet::matrix(actual.into(), "validation", validation.into())?;
        let new = ProbabilityRows::matrix("new", new.into(), validation.classes.len())?;
        self.compare(&validation.rows, &new)
    }

    /// As [`test`](Self::test), from the probabilities of the `positive` one of two classes.
    ///
    /// # Errors
    ///
    /// As for [`test`](Self::test), or if `actual` does not have two classes with `positive` among
    /// them.
    pub fn test_binary<'a, 'v, 'n, F: Float, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        validation: impl AsArray<'v, F>,
        new: impl Into<Weighted<'n, F>>,
        positive: &Q,
    ) -> Result<GoodnessOfFit> {
        let validation =
            ValidationSet::binary(actual.into(), "validation", validation.into(), positive)?;
        let new =
            ProbabilityRows::binary("new", new.into(), ("actual", &validation.classes), positive)?;
        self.compare(&validation.rows, &new)
    }

    fn compare(
        &self,
        validation: &ValidationRows<'_>,
        new: &ProbabilityRows<'_>,
    ) -> Result<GoodnessOfFit> {
        let rows = [&validation.sample, new].map(|rows| rows.design().sizes(0, &mut |_| ())[0]);
        let wanted = self.wanted_bins(new.classes, rows[0].min(rows[1]))?;
        let histograms = histograms(validation, new, wanted);
        let bins = histograms.bins.len();
        if bins <= new.classes {
            return Err(Error::Undefined {
                quantity: "the mixture test",
                class: None,
                cause: "the scores fill no more bins than there are classes, so give probabilities \
                        rather than decisions, or ask for more bins",
            });
        }
        let (statistic, present) = histograms
            .deviance()
            .filter(|(statistic, _)| statistic.is_finite() && rows[0].max(rows[1]) <= MAX_ROWS)
            .ok_or(Error::OutOfRange {
                quantity: "the mixture test's statistic",
                remedy: "if the weights are not numbers of rows, give them as `Weighted::sampled`",
            })?;
        Ok(GoodnessOfFit {
            statistic,
            degrees_of_freedom: bins - present,
        })
    }

    fn wanted_bins(&self, classes: usize, rows: f64) -> Result<usize> {
        match self.bins {
            None => {
                Ok(((rows / ROWS_PER_BIN) as usize).clamp(2 * classes, BINS_PER_CLASS * classes))
            }
            Some(bins) if bins > classes && bins <= MAX_BINS => Ok(bins),
            Some(bins) => {
                let expected = format!("more than the {classes} classes, and at most {MAX_BINS}");
                Err(Error::parameter("bins", bins, expected))
            }
        }
    }
}

fn histograms(
    validation: &ValidationRows<'_>,
    new: &ProbabilityRows<'_>,
    wanted: usize,
) -> Histograms {
    let binning = ScoreBins::new(validation, new, wanted);
    let empty = BinShares {
        by_class: vec![0.0; new.classes],
        new: 0.0,
    };
    let mut bins = vec![empty; binning.len()];
    binning.for_each(&validation.sample, |row, bin| {
        let class = validation.codes[row] as usize;
        bins[bin].by_class[class] += validation.share_of_class(row);
    });
    binning.for_each(new, |row, bin| {
        bins[bin].new += new.weights.get(row) / new.size
    });
    bins.retain(|bin| bin.new > 0.0 || bin.by_class.iter().any(|&share| share > 0.0));
    let count = |rows: &ProbabilityRows<'_>, add: AddDeviation<'_>| {
        binning.for_each(rows, |row, bin| add(row, bin, 1.0))
    };
    Histograms {
        bins,
        validation_sizes: validation
            .sizes_for(binning.len(), &mut |add| count(&validation.sample, add)),
        new_size: new
            .design()
            .sizes(binning.len(), &mut |add| count(new, add))[0],
    }
}

/// The outcome of a [`MixtureTest`].
#[derive(Debug, Clone, PartialEq)]
pub struct GoodnessOfFit {
    statistic: f64,
    degrees_of_freedom: usize,
}

impl GoodnessOfFit {
    /// The probability of a fit this poor, or poorer, if only the prevalence has changed.
    pub fn p_value(&self) -> f64 {
        chi_squared::upper_tail(self.statistic, self.degrees_of_freedom)
    }

    /// The likelihood-ratio statistic G.
    pub fn statistic(&self) -> f64 {
        self.statistic
    }

    /// The degrees of freedom, which is about the expected statistic under label shift.
    pub fn degrees_of_freedom(&self) -> usize {
        self.degrees_of_freedom
    }
}

impl fmt::Display for GoodnessOfFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let p = table::number(f, self.p_value());
        let (statistic, freedom) = (self.statistic, self.degrees_of_freedom);
        write!(
            f,
            "G = {statistic:.1} on {freedom} degrees of freedom, p = {p}"
        )
    }
}
