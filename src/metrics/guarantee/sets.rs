//! Conformal prediction sets with the same coverage for every class.

use std::borrow::Borrow;
use std::fmt;

use ndarray::{Array2, AsArray, Ix2};

use super::target::percent;
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityTable;
use crate::base::{memory, table};
use crate::{Error, Float, Label, Result};

/// For each case, the classes that cannot be ruled out: class-conditional conformal prediction.
///
/// Whatever the model and the prevalence, the set contains the actual class with at least the
/// requested probability, the *coverage*. This holds for each class separately, so a rare class is
/// covered as often as a common one. It is an average over the held-out rows, which must be
/// independent draws of their classes.
///
/// A class with n held-out rows is in a case's set if
///
/// ```text
/// (1 + those rows that gave it at most this case's probability) / (n + 1) > 1 − coverage
/// ```
///
/// So a class with fewer than coverage / (1 − coverage) rows is in every set, and a set can be
/// empty.
///
/// ```
/// use counterweight::metrics::PredictionSets;
/// use counterweight::ndarray::array;
///
/// let actual = ["ok", "ok", "ok", "fraud", "fraud", "fraud"];
/// let proba = array![[0.99, 0.01], [0.9, 0.1], [0.8, 0.2], [0.85, 0.15], [0.6, 0.4], [0.3, 0.7]];
/// let sets = PredictionSets::fit(&actual, &proba, ["ok", "fraud"], 0.75)?;
///
/// // Fraud stays in the set well below a probability of 1/2.
/// let in_set = sets.predict(&array![[0.95, 0.05], [0.8, 0.2], [0.5, 0.5]])?;
/// assert_eq!(in_set, array![[true, false], [true, true], [false, true]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias("conformal", "Mondrian"))]
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Sets<L>", try_from = "stored::Sets<L>")
)]
pub struct PredictionSets<L: Label> {
    columns: Vec<L>,
    thresholds: Vec<f64>,
    coverage: f64,
}

impl<L: Label> PredictionSets<L> {
    /// Fits to a model's [probabilities](crate#probabilities) on held-out rows. `columns` names the
    /// class of each column, in the model's own order; a class may have no rows.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, `probabilities` does not hold probabilities for
    /// `columns`, a class is named twice or not at all, or `coverage` is outside (0, 1). Also if
    /// every class would be in every set.
    pub fn fit<'a, 'p, F: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        columns: impl IntoIterator<Item: Borrow<L>>,
        coverage: f64,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let coverage = input::unit_open("coverage", coverage)?;
        let named = columns.into_iter().map(|class| L::clone(class.borrow()));
        let (classes, column_of) = label::sorted_pairs("columns", named.zip(0_usize..))?;
        let labels = Encoded::with_classes("actual", actual.into(), &classes)?;
        let p = ProbabilityTable::matrix(
            "probabilities",
            probabilities.into(),
            classes.len(),
            Empty::Reject,
        )?;
        input::same_length(("probabilities", p.nrows()), ("actual", labels.codes.len()))?;

        let (mut columns, mut thresholds) = (classes.clone(), vec![0.0; classes.len()]);
        for ((class, column), rows) in classes
            .into_iter()
            .zip(column_of)
            .zip(labels.rows_by_class())
        {
            let own = rows.iter().map(|&row| p.get(row, column));
            (columns[column], thresholds[column]) = (class, lowest_kept(own.collect(), coverage));
        }
        if thresholds.len() > 1 && thresholds.iter().all(|&least| least == 0.0) {
            return Err(Error::Undefined {
                quantity: "a prediction set",
                class: None,
                cause: "it would hold every class, as each has too few rows, or too many with a \
                        probability of 0 for it, so label more rows or lower the coverage",
            });
        }
        Ok(Self {
            columns,
            thresholds,
            coverage,
        })
    }

    /// Whether each class is in each row's set. Both matrices have the model's
    /// [columns](Self::columns).
    ///
    /// # Errors
    ///
    /// If `probabilities` does not hold probabilities for those columns.
    pub fn predict<'p, F: Float>(
        &self,
        probabilities: impl AsArray<'p, F, Ix2>,
    ) -> Result<Array2<bool>> {
        let classes = self.columns.len();
        let p =
            ProbabilityTable::matrix("probabilities", probabilities.into(), classes, Empty::Allow)?;
        reached(&p, &self.thresholds)
    }

    /// The class of each column, in the order given.
    pub fn columns(&self) -> &[L] {
        &self.columns
    }

    /// For each column, the lowest probability that puts its class in the set.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The lowest probability that a case's set contains its class.
    pub fn coverage(&self) -> f64 {
        self.coverage
    }
}

fn reached(p: &ProbabilityTable<'_>, thresholds: &[f64]) -> Result<Array2<bool>> {
    let precision = p.given().precision();
    let rounded: Vec<f64> = thresholds.iter().map(|&at| precision.cut(at)).collect();
    let mut in_set = memory::with_capacity("the sets", p.nrows() * rounded.len())?;
    for row in 0..p.nrows() {
        in_set.extend(
            p.unnormalized(row)
                .zip(&rounded)
                .map(|(p, &least)| p >= least),
        );
    }
    memory::matrix(p.nrows(), rounded.len(), in_set)
}

/// The threshold of a class whose held-out rows have the probabilities `own` for it.
fn lowest_kept(mut own: Vec<f64>, coverage: f64) -> f64 {
    // 1 − 0.9 is just below a tenth, which must not cost a rank.
    let rank = (1.0 - coverage + f64::EPSILON) * (own.len() + 1) as f64;
    match (rank as usize).min(own.len()).checked_sub(1) {
        Some(at) => *own.select_nth_unstable_by(at, f64::total_cmp).1,
        None => 0.0,
    }
}

impl<L: Label> fmt::Display for PredictionSets<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let coverage = percent(self.coverage);
        writeln!(f, "each class is in {coverage}% of its cases' sets")?;
        let thresholds = self.columns.iter().zip(self.thresholds.iter().copied());
        table::write_per_class(f, "from probability", thresholds)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::PredictionSets;
    use crate::base::stored::{Exact, versioned};
    use crate::base::{input, label};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Sets<L> {
            columns: Vec<L>,
            thresholds: Vec<Exact>,
            coverage: f64,
        }
    }

    impl<L: Label> From<PredictionSets<L>> for Sets<L> {
        fn from(value: PredictionSets<L>) -> Self {
            Self {
                version: 1,
                columns: value.columns,
                thresholds: value.thresholds.into_iter().map(Exact).collect(),
                coverage: value.coverage,
            }
        }
    }

    impl<L: Label> TryFrom<Sets<L>> for PredictionSets<L> {
        type Error = Error;

        fn try_from(stored: Sets<L>) -> Result<Self> {
            let classes = label::sorted_classes("columns", &stored.columns)?.len();
            input::same_length(
                ("thresholds", stored.thresholds.len()),
                ("columns", classes),
            )?;
            let checked = |&Exact(least): &Exact| input::unit_closed("thresholds", least);
            Ok(Self {
                thresholds: (stored.thresholds.iter().map(checked)).collect::<Result<_>>()?,
                columns: stored.columns,
                coverage: input::unit_open("coverage", stored.coverage)?,
            })
        }
    }
}
