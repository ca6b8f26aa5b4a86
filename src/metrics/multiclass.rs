//! ROC AUC for any number of classes.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::columns::{COLUMNS_AT_ONCE, copy_columns};
use super::placement::Placements;
use super::{labelled_rows, moments};
use crate::base::float::power_of_two_below;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::label::Encoded;
use crate::base::parallel;
use crate::base::per_class::PerClass;
use crate::base::ties::SortedScores;
use crate::base::weights::Weights;
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// The rows that are copied out of the matrix at a time, few enough to stay in the cache.
const ROWS_AT_ONCE: usize = 1 << 12;

const ROWS_PER_TASK: usize = 4 * ROWS_AT_ONCE;

/// The one-vs-rest and one-vs-one ROC AUC of scores with a column for each class.
///
/// Both come from A(k, j), the AUC of column k between the rows of classes k and j. Scores are any
/// numbers that can be compared down a column. Probabilities and their logarithms can; softmax
/// logits cannot, since each row has an offset of its own.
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
    /// Measures a matrix of scores, whose columns `classes` names in their order. The results list
    /// the classes sorted.
    ///
    /// # Errors
    ///
    /// If the inputs differ in length, a score is NaN, there is not a column for each of at
    /// least two classes, or `classes` are not exactly those with rows in `actual`.
    pub fn new<'a, 's, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        Self::of_rows(actual, scores.into(), classes, &weights)
    }

    fn of_rows<F: Float>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let matrix = ("scores", scores.dim());
        let (actual, columns) = labelled_rows::read_actual(actual, matrix, classes, weights)?;
        let scores = Floats::matrix("scores", scores, Allowed::SCORE, Empty::Reject)?;
        Self::of_encoded(&actual, &scores, &columns, weights)
    }

    /// `columns` has the column of each class.
    pub(super) fn of_encoded(
        actual: &Encoded<L>,
        scores: &Floats,
        columns: &[usize],
        weights: &Weights,
    ) -> Result<Self> {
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

        let rows = actual.rows_by_class();
        let aucs = class_aucs(&actual.codes, rows, &masses, scores, columns, weights)?;
        let [one_vs_rest, one_vs_one] = aucs.map(|values| ClassAucs {
            aucs: PerClass::from_sorted(actual.classes.clone(), values),
            masses: masses.clone(),
        });
        Ok(Self {
            one_vs_rest,
            one_vs_one,
        })
    }

    /// For each class, the AUC of its column against all other rows.
    ///
    /// The other rows are of several classes, so these values move with the prevalence.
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

/// Each class's one-vs-rest AUC, and its one-vs-one AUC. Every class has weight.
fn class_aucs(
    codes: &[u32],
    rows_by_class: Vec<Vec<usize>>,
    masses: &[f64],
    scores: &Floats<'_>,
    columns: &[usize],
    weights: &Weights<'_>,
) -> Result<[Vec<f64>; 2]> {
    let size = masses.len();
    let per_unit = masses.iter().map(|&mass| power_of_two_below(mass).recip());
    let per_unit: Vec<f64> = per_unit.collect();
    let mut class_of = vec![0; size];
    (0..size).for_each(|class| class_of[columns[class]] = class);
    let score = |row: usize, column: usize| scores.get(row * size + column);
    let placements = parallel::map(0..size, |column| {
        let rows = &rows_by_class[class_of[column]];
        let own = rows.iter().map(|&row| (row, score(row, column)));
        Placements::new(&SortedScores::of_rows(own, rows.len(), weights)?, false)
    });
    let placements = placements.into_iter().collect::<Result<Vec<_>>>()?;

    // For each column and class: the weight of the correctly ordered pairs, and of all pairs.
    let count_pairs = |rows: Range<usize>, columns: Range<usize>| -> Result<Vec<Vec<[f64; 2]>>> {
        let mut sums = vec![vec![[0.0; 2]; size]; columns.len()];
        for start in rows.clone().step_by(ROWS_AT_ONCE) {
            let block = start..rows.end.min(start + ROWS_AT_ONCE);
            let copies = copy_columns(block, columns.clone(), score)?;
            for ((own, pairs), copy) in placements[columns.clone()]
                .iter()
                .zip(&mut sums)
                .zip(copies)
            {
                own.for_each(
                    0..copy.len(),
                    |at| copy[at],
                    |at, placement| {
                        let other = codes[start + at] as usize;
                        let weight = weights.get(start + at) * per_unit[other];
                        pairs[other][0] += weight * placement;
                        pairs[other][1] += weight * own.total();
                    },
                );
            }
        }
        Ok(sums)
    };
    let against_each = |columns: Range<usize>| -> Result<Vec<Vec<f64>>> {
        let stripes = parallel::try_map_ranges(codes.len(), ROWS_PER_TASK, |rows| {
            count_pairs(rows, columns.clone())
        })?;
        let auc = |column: usize, class: usize| {
            let sum = |at: usize| {
                stripes
                    .iter()
                    .map(|sums| sums[column][class][at])
                    .sum::<f64>()
            };
            sum(0) / sum(1)
        };
        let of_column = |column| (0..size).map(|class| auc(column, class)).collect();
        Ok((0..columns.len()).map(of_column).collect())
    };
    // Every class has a row, so this table is no larger than the input.
    let by_column = parallel::try_map_ranges(size, COLUMNS_AT_ONCE, against_each)?;
    let by_column = Vec::from_iter(by_column.into_iter().flatten());
    let auc = Vec::from_iter(columns.iter().map(|&column| &by_column[column]));

    let mean_over_others = |term: &dyn Fn(usize, usize) -> (f64, f64)| {
        let mean = |k| moments::mean((0..size).filter(|&j| j != k).map(|j| term(k, j)));
        (0..size).map(mean).collect()
    };
    Ok([
        mean_over_others(&|k, j| (auc[k][j], masses[j])),
        mean_over_others(&|k, j| ((auc[k][j] + auc[j][k]) / 2.0, 1.0)),
    ])
}

/// An AUC for each class, from [`MulticlassAuc`].
#[derive(Debug, Clone, PartialEq)]
pub struct ClassAucs<L: Label> {
    aucs: PerClass<L, f64>,
    masses: Vec<f64>,
}

impl<L: Label> ClassAucs<L> {
    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.aucs.classes()
    }

    /// The AUCs, in the order of [`classes`](Self::classes).
    pub fn values(&self) -> &[f64] {
        self.aucs.values()
    }

    /// Each class with its AUC, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.aucs.iter()
    }

    /// The AUC of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        self.aucs.get(class)
    }

    /// The mean over the classes, each counting once.
    pub fn macro_average(&self) -> f64 {
        self.values().iter().sum::<f64>() / self.values().len() as f64
    }

    /// The mean over the classes, each weighted by its rows.
    pub fn weighted_average(&self) -> f64 {
        moments::mean(
            self.values()
                .iter()
                .copied()
                .zip(self.masses.iter().copied()),
        )
    }
}

impl<L: Label> fmt::Display for ClassAucs<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.aucs.write(f, "AUC")
    }
}
