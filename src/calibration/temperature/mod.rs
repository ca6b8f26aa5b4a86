//! Temperature scaling, with or without a bias for each class.

mod curve;
mod fit;
mod knee;
mod likelihood;
mod many_classes;
mod rows;
mod scaling;
mod scores;

use std::fmt;

use ndarray::{Array2, AsArray, Ix2};

use self::curve::TemperatureMap;
pub use self::scaling::TemperatureScaling;
use self::scores::{ScoreKind, ScoreMatrix};
use crate::base::weights::Weights;
use crate::base::{floats, memory, table};
use crate::{Float, Label, Result};

/// A temperature and a bias for each class, as [`TemperatureScaling`] fits them.
///
/// ```text
/// calibrated_k = exp(z_k / temperature + bias_k) / Σ_i exp(z_i / temperature + bias_i)
/// ```
///
/// z is a logit, or the logarithm of a probability that has been raised to the
/// [`floor`](Self::floor). A logit more than 1e9 below the largest of its row, −∞ included, is read
/// as 1e9 below it. The other logits have their [tail flattened](super#confident-mistakes) if it
/// would distort the fit. Without biases, no two classes of a row change places.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Temperature<L>", try_from = "stored::Temperature<L>")
)]
pub struct Temperature<L: Label> {
    classes: Vec<L>,
    curve: TemperatureMap,
}

impl<L: Label> Temperature<L> {
    /// The calibrated probabilities, with one column for each class.
    ///
    /// `scores` are of the kind that it was fitted on: probabilities after
    /// [`fit`](TemperatureScaling::fit), and logits after
    /// [`fit_logits`](TemperatureScaling::fit_logits).
    ///
    /// # Errors
    ///
    /// If `scores` has the wrong number of columns; if it should hold probabilities and
    /// does not; or if it should hold logits and has NaN, +∞ or a whole row of −∞.
    pub fn apply<'a, F: Float>(&self, scores: impl AsArray<'a, F, Ix2>) -> Result<Array2<F>> {
        let (view, classes) = (scores.into(), self.classes.len());
        let kind = self
            .floor()
            .map_or(ScoreKind::Logits, |_| ScoreKind::Probabilities);
        let scores = ScoreMatrix::new("scores", view, classes, kind, &Weights::UNIT)?;
        let calibrated = floats::collect(view.nrows(), classes, &|rows, values| {
            self.curve.apply_rows(&scores, rows, values);
            Ok(())
        })?;
        memory::matrix(view.nrows(), classes, calibrated)
    }

    /// The classes, as [listed](TemperatureScaling::classes) or else sorted. Columns follow this order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The temperature, finite and above 0. Above 1 means that the model was overconfident.
    pub fn temperature(&self) -> f64 {
        self.curve.temperature
    }

    /// The biases, in the order of [`classes`](Self::classes). They sum to 0, and are all 0 if they
    /// were [turned off](TemperatureScaling::bias_corrected).
    pub fn biases(&self) -> &[f64] {
        &self.curve.biases
    }

    /// The value that smaller probabilities are [raised to](super#exact-0-and-1), or `None` if it
    /// takes logits.
    pub fn floor(&self) -> Option<f64> {
        self.curve.floor
    }
}

impl<L: Label> fmt::Display for Temperature<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "temperature {}", table::number(f, self.temperature()))?;
        self.curve.tails.describe(f, "relative logits")?;
        if self.biases().iter().all(|&bias| bias == 0.0) {
            return Ok(());
        }
        writeln!(f)?;
        let biases = self.classes.iter().zip(self.biases().iter().copied());
        table::write_per_class(f, "bias", biases)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::floats::{Allowed, Floats};
    use crate::base::input::{self, Empty};
    use crate::base::label;
    use crate::base::stored::{Exact, check_classes, versioned};
    use crate::calibration::tails::Tails;
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Temperature<L> {
            input: Input,
            classes: Vec<L>,
            temperature: Exact,
            biases: Vec<Exact>,
            #[versions(2..)]
            tails: Tails,
        }
    }

    /// Not an `Option`, which would load a missing field as logits.
    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case", deny_unknown_fields)]
    enum Input {
        Logits,
        Probabilities { floor: Exact },
    }

    impl<L: Label> From<super::Temperature<L>> for Temperature<L> {
        fn from(value: super::Temperature<L>) -> Self {
            Self {
                version: 2,
                input: value
                    .floor()
                    .map_or(Input::Logits, |floor| Input::Probabilities {
                        floor: Exact(floor),
                    }),
                classes: value.classes,
                temperature: Exact(value.curve.temperature),
                biases: value.curve.biases.into_iter().map(Exact).collect(),
                tails: Some(value.curve.tails),
            }
        }
    }

    impl<L: Label> TryFrom<Temperature<L>> for super::Temperature<L> {
        type Error = Error;

        fn try_from(stored: Temperature<L>) -> Result<Self> {
            match stored.version {
                1 => check_classes(&stored.classes)?,
                _ => drop(label::sorted_classes("classes", &stored.classes)?),
            }
            let classes = ("classes", stored.classes.len());
            input::same_length(("biases", stored.biases.len()), classes)?;
            input::at_least("classes", stored.classes.len(), 2)?;
            let biases: Vec<f64> = stored.biases.iter().map(|bias| bias.0).collect();
            Floats::vector("biases", (&biases).into(), Allowed::FINITE, Empty::Reject)?;
            let tails = stored.tails.unwrap_or(Tails::NONE);
            if tails.flatten(0.0) != 0.0 {
                return Err(Error::parameter(
                    "knees",
                    tails.knees,
                    "one on each side of 0",
                ));
            }
            Ok(Self {
                classes: stored.classes,
                curve: super::TemperatureMap {
                    temperature: input::positive("temperature", stored.temperature.0)?,
                    biases,
                    tails,
                    floor: match stored.input {
                        Input::Logits => None,
                        Input::Probabilities { floor } => Some(input::unit_open("floor", floor.0)?),
                    },
                },
            })
        }
    }
}
