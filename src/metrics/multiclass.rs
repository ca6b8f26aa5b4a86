//! ROC AUC for any number of classes.

use std::borrow::Borrow;
use std::fmt;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::moments::Moments;
use super::placement::Placements;
use super::{columns, scored};
use crate::base::float::power_of_two_below;
use crate::base::input::Matrix;
use crate::base::weights::Weights;
use crate::base::{label, parallel, table};
use crate::{Error, Float, Label, Result};

/// The one-vs-rest and one-vs-one ROC AUC of scores with a column for each class.
///
/// Both come from A(k, j), the AUC of column k between the rows of classes k and j. Scores are any
/// finite numbers that can be compared down a column. Probabilities can; softmax logits cannot,
/// since each row has an offset of its own.
///
/// ```
/// use counterweight::{metrics::MulticlassAuc, ndarray::array};
///
/// let actual = ["a", "a", "b", "c"];
/// let proba = array![[0.8, 0.1, 0.1], [0.3, 0.6, 0.1], [0.4, 0.5, 0.1], [0.1, 0.2, 0.7]];
/// let auc = MulticlassAuc::new(&actual, &proba, ["a", "b", "c"])?;
/// assert_eq!(auc.one_vs_rest().get(&"a"), Some(0.75));
/// let hand_till = auc.one_vs_one().macro_average();
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct MulticlassAuc<L: Label> {
    one_vs_rest: ClassAucs<L>,
    one_vs_one: ClassAucs<L>,
}

impl<L: Label> MulticlassAuc<L> {
    /// Measures `scores`, whose columns are `classes` in sorted order.
    ///
    /// # Errors
    ///
    /// If the inputs differ in length, a score is not finite, there is not a column for each of at
    /// least two classes, or `classes` are not exactly those with rows in `actual`.
    pub fn new<'a, 's, F: Float>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        Self::of_rows(actual.into(), scores.into(), classes, &Weights::UNIT)
    }

    /// As [`new`](Self::new), with a weight for each row.
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid, or a class has none.
    pub fn weighted<'a, 's, 'w, F: Float, W: Float>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        Self::of_rows(actual, scores.into(), classes, &weights)
    }

    fn of_rows<F: Float>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let actual = columns::read_actual(actual, ("scores", scores.dim()), classes)?;
        let scores = Matrix::finite("scores", scores)?;
        let (size, masses) = (actual.classes.len(), actual.masses(weights));
        if size < 2 {
            return Err(Error::ClassCount {
                argument: "classes",
                found: size,
                expected: "2 or more",
            });
        }
        if let Some(empty) = masses.iter().position(|&mass| mass == 0.0) {
            let remedy = "an AUC needs rows of every class, so add some or leave out its column";
            return Err(Error::missing_class(
                "actual",
                &actual.classes[empty],
                remedy,
            ));
        }

        let per_unit: Vec<f64> = masses
            .iter()
            .map(|&m| power_of_two_below(m).recip())
            .collect();
        let against_each = |(class, rows): (usize, Vec<usize>)| -> Result<Vec<f64>> {
            let score = |row: usize| scores.row(row)[class].to_f64();
            let own = rows.iter().map(|&row| (row, score(row)));
            let placements = Placements::new(&scored::ties(own, rows.len(), weights)?, false)?;
            let mut pairs = vec![(0.0, 0.0); size];
            placements.for_each(0..scores.nrows(), score, |row, placement| {
                let other = actual.codes[row] as usize;
                let weight = weights.get(row) * per_unit[other];
                pairs[other].0 += weight * placement;
                pairs[other].1 += weight * placements.total();
            });
            Ok(pairs.iter().map(|(ordered, all)| ordered / all).collect())
        };
        // Every class has a row, so this table is no larger than the input.
        let auc = parallel::map(actual.rows_by_class().into_iter().enumerate(), against_each)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;

        let mean_over_others = |term: &dyn Fn(usize, usize) -> (f64, f64)| ClassAucs {
            classes: actual.classes.clone(),
            values: (0..size)
                .map(|k| Moments::of((0..size).filter(|&j| j != k).map(|j| term(k, j))).mean)
                .collect(),
            masses: masses.clone(),
        };
        Ok(Self {
            one_vs_rest: mean_over_others(&|k, j| (auc[k][j], masses[j])),
            one_vs_one: mean_over_others(&|k, j| ((auc[k][j] + auc[j][k]) / 2.0, 1.0)),
        })
    }

    /// For each class, the AUC of its column against all other rows.
    ///
    /// The rest is a mix of classes, so these values move with the prevalence.
    #[doc(alias = "ovr")]
    pub fn one_vs_rest(&self) -> &ClassAucs<L> {
        &self.one_vs_rest
    }

    /// For each class k, the mean over the other classes j of (A(k, j) + A(j, k)) / 2.
    ///
    /// These do not depend on the prevalence. Their macro average is Hand and Till's measure.
    #[doc(alias = "ovo")]
    pub fn one_vs_one(&self) -> &ClassAucs<L> {
        &self.one_vs_one
    }
}

/// An AUC for each class, from [`MulticlassAuc`].
#[derive(Debug, Clone, PartialEq)]
pub struct ClassAucs<L: Label> {
    classes: Vec<L>,
    values: Vec<f64>,
    masses: Vec<f64>,
}

impl<L: Label> ClassAucs<L> {
    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The AUCs, in the order of [`classes`](Self::classes).
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Each class with its AUC, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.classes.iter().zip(self.values.iter().copied())
    }

    /// The AUC of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        label::position(&self.classes, class).map(|at| self.values[at])
    }

    /// The mean over the classes, each counting once.
    pub fn macro_average(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.values.len() as f64
    }

    /// The mean over the classes, each weighted by its rows.
    pub fn weighted_average(&self) -> f64 {
        Moments::of(self.values.iter().copied().zip(self.masses.iter().copied())).mean
    }
}

impl<L: Label> fmt::Display for ClassAucs<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write_per_class(f, "AUC", self.iter())
    }
}
