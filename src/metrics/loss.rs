//! Log loss and the Brier score.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray};

use super::labelled_rows;
use super::moments::Mean;
use crate::base::class_key::ClassKey;
use crate::base::input::Empty;
use crate::base::probability::{ProbabilityTable, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::table;
use crate::base::weights::{self, Weights};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// −ln of the machine epsilon, 2⁻⁵².
const CLIPPED_LOSS: f64 = 52.0 * std::f64::consts::LN_2;

/// The log loss and Brier score of predicted probabilities. Lower is better.
///
/// Both are proper scoring rules: the true probabilities minimise them in expectation. So unlike
/// AUC they notice a model that rebalancing has distorted. With a rare class even a constant
/// prediction has losses near 0: compare against predicting the prevalence for every row. For a
/// matrix of probabilities, use [`ClassScores::losses`](super::ClassScores::losses).
///
/// ```
/// use counterweight::metrics::Losses;
///
/// let actual = ["ok", "ok", "ok", "fraud"];
/// let losses = Losses::binary(&actual, &[0.0, 0.0, 0.0, 0.5], &"fraud")?;
/// assert_eq!(losses.brier_score(), 0.0625);
/// assert!((losses.log_loss() - 2_f64.ln() / 4.0).abs() < 1e-15);
/// assert_eq!(losses.balanced().map(|b| b.brier_score()), Some(0.125));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Losses", try_from = "stored::Losses")
)]
pub struct Losses {
    per_class: Vec<ClassLoss>,
    key: ClassKey,
}

/// Losses are equal if each class's weight and means are.
impl PartialEq for Losses {
    fn eq(&self, other: &Self) -> bool {
        self.per_class == other.per_class
    }
}

/// The mean losses of one class's rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct ClassLoss {
    mass: f64,
    /// Infinite once a row has a probability of 0 for its actual class.
    log: f64,
    clipped_log: f64,
    squared: f64,
}

impl ClassLoss {
    #[inline]
    fn add(&mut self, log: f64, squared: f64, weight: f64) {
        self.merge(Self {
            mass: weight,
            log,
            clipped_log: log.min(CLIPPED_LOSS),
            squared,
        });
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        if other.mass == 0.0 {
            return;
        }
        let mass = self.mass;
        let mean = |value, theirs| {
            let mut mean = Mean { mass, value };
            mean.add(theirs, other.mass);
            mean.value
        };
        let is_ruled_out = self.log + other.log == f64::INFINITY;
        *self = Self {
            mass: mass + other.mass,
            log: if is_ruled_out {
                f64::INFINITY
            } else {
                mean(self.log, other.log)
            },
            clipped_log: mean(self.clipped_log, other.clipped_log),
            squared: mean(self.squared, other.squared),
        };
    }
}

impl Losses {
    /// Measures the probabilities of class `positive` against the rest. A batch may be all of one
    /// other class.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a value is not a
    /// [probability](crate#probabilities), or `positive` does not occur and two other labels do.
    pub fn binary<'a, 'p, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
    ) -> Result<Self> {
        let probabilities = probabilities.into();
        let (actual, weights) = actual
            .into()
            .read_paired(("probabilities", probabilities.len()))?;
        Self::of_vector(actual, probabilities, positive, &weights)
    }

    pub(super) fn of_table(
        actual: &[u32],
        probabilities: &ProbabilityTable,
        weights: &Weights,
        key: ClassKey,
    ) -> Self {
        let mut per_class = vec![ClassLoss::default(); probabilities.classes()];
        let scale = if per_class.len() == 2 { 0.5 } else { 1.0 };
        for (row, &class) in actual.iter().enumerate() {
            let (class, mut log_loss, mut squared) = (class as usize, 0.0, 0.0);
            for (column, p) in probabilities.row(row).enumerate() {
                if column == class {
                    log_loss -= p.ln();
                }
                squared += (p - f64::from(column == class)).powi(2);
            }
            per_class[class].add(log_loss, scale * squared, weights.get(row));
        }
        Self { per_class, key }
    }

    fn of_vector<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
        actual: ArrayView1<'_, L>,
        probabilities: ArrayView1<'_, F>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let (sides, p) =
            labelled_rows::read_binary(actual, probabilities, positive, weights, Empty::Reject)?;
        Ok(Self::of_sides(&sides, &p, weights))
    }

    fn of_sides(sides: &Sides, probabilities: &ProbabilityVector, weights: &Weights) -> Self {
        let mut per_class = vec![ClassLoss::default(); 2];
        for (row, (&positive, p)) in sides
            .is_positive
            .iter()
            .zip(probabilities.iter())
            .enumerate()
        {
            let log = if positive { p.ln() } else { (-p).ln_1p() };
            let squared = (p - f64::from(positive)).powi(2);
            per_class[usize::from(positive)].add(0.0 - log, squared, weights.get(row));
        }
        Self {
            per_class,
            key: sides.key,
        }
    }

    /// Adds the rows of another batch. [`Running`](super::Running) can also start empty.
    ///
    /// Neither may be [`balanced`](Self::balanced) yet.
    ///
    /// # Errors
    ///
    /// If the two are for different positive classes or lists of classes, or the total weight would
    /// pass 1e300. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if other.per_class.len() != self.per_class.len() {
            return Err(Error::ClassCount {
                argument: "other",
                found: other.per_class.len(),
                expected: "as many as in the losses that it is merged into",
            });
        }
        weights::check_total(self.overall().mass + other.overall().mass)?;
        self.key = self.key.merged(other.key)?;
        for (ours, &theirs) in self.per_class.iter_mut().zip(&other.per_class) {
            ours.merge(theirs);
        }
        Ok(())
    }

    /// The same losses with every class counting equally, however many rows it has.
    ///
    /// These are lowest for probabilities that are calibrated at a uniform prevalence, so they suit
    /// a model trained on balanced data, before its correction. `None` if a class has no rows.
    pub fn balanced(&self) -> Option<Self> {
        let equal =
            |&class: &ClassLoss| (class.mass > 0.0).then_some(ClassLoss { mass: 1.0, ..class });
        let per_class = self.per_class.iter().map(equal).collect::<Option<_>>()?;
        Some(Self { per_class, ..*self })
    }

    /// The mean of −ln p, where p is the probability given to the actual class.
    ///
    /// It is infinite if any p is 0. See [`clipped_log_loss`](Self::clipped_log_loss).
    #[doc(alias = "cross_entropy")]
    pub fn log_loss(&self) -> f64 {
        self.overall().log
    }

    /// The log loss with each p raised to at least 2⁻⁵², so that no row costs more than 36.04.
    ///
    /// This is scikit-learn's `log_loss` on `f64`. It stays finite for models that emit exact
    /// zeros, such as forests, but its size then depends on that arbitrary floor.
    pub fn clipped_log_loss(&self) -> f64 {
        self.overall().clipped_log
    }

    /// The mean squared error of the probabilities.
    ///
    /// With two classes it is the mean of (p − y)², from 0 to 1, whether they came as a vector or a
    /// matrix. With more it is the mean of Σ_k (p_k − y_k)², from 0 to 2. scikit-learn does the
    /// same.
    #[doc(alias = "brier_score_loss")]
    pub fn brier_score(&self) -> f64 {
        self.overall().squared
    }

    fn overall(&self) -> ClassLoss {
        let mut all = ClassLoss::default();
        self.per_class.iter().for_each(|&class| all.merge(class));
        all
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [log, brier] = [self.log_loss(), self.brier_score()].map(|v| table::number(f, v));
        write!(f, "log loss {log}, Brier score {brier}")
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{CLIPPED_LOSS, ClassKey, ClassLoss};
    use crate::base::stored::{Extended, versioned};
    use crate::base::{input, weights};
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Losses {
            /// Each class's weight, and its mean log loss, clipped log loss and squared error.
            classes: Vec<(f64, Extended, f64, f64)>,
            #[versions(2..)]
            class_key: Option<u32>,
        }
    }

    impl From<super::Losses> for Losses {
        fn from(value: super::Losses) -> Self {
            let written = |c: &ClassLoss| (c.mass, Extended(c.log), c.clipped_log, c.squared);
            Self {
                version: 2,
                class_key: Some(value.key.0),
                classes: value.per_class.iter().map(written).collect(),
            }
        }
    }

    impl TryFrom<Losses> for super::Losses {
        type Error = Error;

        fn try_from(stored: Losses) -> Result<Self> {
            let read = |(mass, Extended(log), clipped_log, squared)| {
                // The limits leave room for the rounding of a mean.
                let holds = log >= 0.0
                    && (0.0..CLIPPED_LOSS + 1e-9).contains(&clipped_log)
                    && (0.0..2.0 + 1e-9).contains(&squared);
                if !holds {
                    let losses = [log, clipped_log, squared];
                    return Err(Error::parameter(
                        "classes",
                        losses,
                        "mean losses of probabilities",
                    ));
                }
                Ok(ClassLoss {
                    mass: input::non_negative("classes", mass)?,
                    log,
                    clipped_log,
                    squared,
                })
            };
            let per_class = stored
                .classes
                .into_iter()
                .map(read)
                .collect::<Result<_>>()?;
            let key = ClassKey(stored.class_key.flatten());
            let losses = Self { per_class, key };
            weights::check_total_of("classes", losses.overall().mass).map(|()| losses)
        }
    }
}
