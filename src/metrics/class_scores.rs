//! A model's probabilities for many classes, with its columns in its own order.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::ops::{Range, RangeInclusive};

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::columns::{COLUMNS_AT_ONCE, copy_columns};
use super::{
    Average, Binning, ConfusionMatrix, Losses, MetricValue, MulticlassAuc, Ranking, Reliability,
    Undefined, labelled_rows,
};
use crate::base::class_key::ClassKey;
use crate::base::input::Empty;
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityTable;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{float, parallel};
use crate::data::Weighted;
use crate::prevalence::ClassCounts;
use crate::{Error, Float, Label, Result};

/// Labelled rows with a model's probability of each class, from which every multiclass metric
/// follows.
///
/// The classes are named in the order of the model's columns, whatever that is. Some may have no
/// rows, as in any sample of a long tail. Results do not depend on the order, and list the classes
/// sorted. This type holds a copy of the probabilities; for many batches, add each batch's results
/// to a [`Running`](super::Running).
///
/// ```
/// use counterweight::metrics::{ClassScores, Ranking, Undefined};
/// use counterweight::ndarray::array;
///
/// let actual = ["ok", "ok", "ok", "fraud"];
/// let proba = array![[0.8, 0.1, 0.1], [0.7, 0.1, 0.2], [0.5, 0.2, 0.3], [0.5, 0.4, 0.1]];
/// let scores = ClassScores::new(&actual, &proba, ["ok", "fraud", "abuse"])?;
///
/// assert_eq!((scores.top_k_accuracy(1)?, scores.top_k_accuracy(2)?), (0.75, 1.0));
/// assert_eq!(scores.ranking(&"fraud")?.roc_auc(), 1.0);
/// // No row is abuse, so that class has no AUC.
/// let auc = scores.macro_average(Ranking::roc_auc, Undefined::Skip)?;
/// assert!((auc - 11.0 / 12.0).abs() < 1e-15);
/// println!("{}\n{}", scores.confusion_matrix()?.report(), scores.losses());
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Clone)]
pub struct ClassScores<L: Label> {
    actual: Encoded<L>,
    /// With its columns sorted.
    probabilities: ProbabilityTable<'static>,
    weights: Weights<'static>,
}

impl<L: Label> ClassScores<L> {
    /// Checks and copies the rows. `classes` names the columns of `probabilities`, in their order.
    /// A row of [weight](Weighted) 0 may have any label.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a class is named twice, a row is not
    /// [probabilities](crate#probabilities) of `classes`, or an actual class is not among them.
    pub fn new<'a, 'p, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let probabilities = probabilities.into();
        let (actual, weights) = actual
            .into()
            .read_paired(("probabilities", probabilities.nrows()))?;
        Self::of_rows(actual, probabilities, classes, weights.to_owned()?)
    }

    fn of_rows<F: Float>(
        actual: ArrayView1<'_, L>,
        probabilities: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: Weights<'static>,
    ) -> Result<Self> {
        let argument = "probabilities";
        let matrix = (argument, probabilities.dim());
        let (actual, columns) = labelled_rows::read_actual(actual, matrix, classes, &weights)?;
        // Checked before sorting, so that an error names the caller's column.
        let given =
            ProbabilityTable::matrix(argument, probabilities, columns.len(), Empty::Reject)?;
        Ok(Self {
            actual,
            probabilities: given.reordered(&columns)?,
            weights,
        })
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        &self.actual.classes
    }

    /// The confusion matrix of predicting each row's most probable class, the first in sorted order
    /// on a tie.
    ///
    /// Every class is [declared](ConfusionMatrix::with_classes), so balanced accuracy is undefined
    /// while a class has no rows. The macro average of recall with [`Undefined::Skip`] leaves such
    /// classes out.
    ///
    /// # Errors
    ///
    /// If there is no memory for the predictions.
    pub fn confusion_matrix(&self) -> Result<ConfusionMatrix<L>> {
        ConfusionMatrix::of_table(&self.actual, &self.probabilities, &self.weights)
    }

    /// The log loss and Brier score.
    pub fn losses(&self) -> Losses {
        let key = ClassKey::of(&self.classes());
        Losses::of_table(&self.actual.codes, &self.probabilities, &self.weights, key)
    }

    /// The top-label reliability diagram: each row's highest probability against whether that class
    /// is the actual one.
    ///
    /// This is the usual measure for many classes. A rare class is seldom the most probable, so
    /// check its column with [`Reliability::new`] as well.
    ///
    /// # Errors
    ///
    /// If `binning` is not valid.
    pub fn reliability(&self, binning: Binning) -> Result<Reliability> {
        Reliability::of_table(
            &self.actual.codes,
            &self.probabilities,
            binning,
            &self.weights,
            ClassKey::of(&self.classes()),
        )
    }

    /// The one-vs-rest and one-vs-one AUCs.
    ///
    /// # Errors
    ///
    /// If a class has no rows, or there is only one. [`macro_average`](Self::macro_average) can
    /// skip such a class.
    pub fn multiclass_auc(&self) -> Result<MulticlassAuc<L>> {
        let (scores, columns) = (
            self.probabilities.given(),
            Vec::from_iter(0..self.classes().len()),
        );
        MulticlassAuc::of_encoded(&self.actual, scores, &columns, &self.weights)
    }

    /// The share of rows whose class is among the `k` most probable.
    ///
    /// A tie at the k-th place counts in proportion, which is the mean result of breaking it at
    /// random. So equal probabilities for K classes give k / K, whatever the classes are called.
    ///
    /// # Errors
    ///
    /// If `k` is 0 or more than the number of classes.
    #[doc(alias = "top_k_accuracy_score")]
    pub fn top_k_accuracy(&self, k: usize) -> Result<f64> {
        self.rows().top_k_accuracy(k)
    }

    /// The ranking of one class against the rest by its column, for its curves and thresholds.
    ///
    /// # Errors
    ///
    /// If the class is not listed, or has none or all of the rows.
    pub fn ranking<Q: Ord + Debug + ?Sized>(&self, class: &Q) -> Result<Ranking>
    where
        L: Borrow<Q>,
    {
        let at = label::require("class", self.classes(), class)?;
        let sides = Sides::of_codes(&self.actual.codes, Some(at))?;
        sides.require_both(&class, &self.weights)?;
        self.rows().ranking(&sides, at)
    }

    /// The mean of `metric` over each class's [`ranking`](Self::ranking), each counting once.
    /// `undefined` says what to do with a class that has no ranking, or whose metric is undefined.
    ///
    /// # Errors
    ///
    /// If `metric` fails, a value is undefined under [`Undefined::Error`], or every class is
    /// skipped.
    pub fn macro_average<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&Ranking) -> V,
        undefined: Undefined,
    ) -> Result<f64> {
        let mut average = Average::new(undefined);
        let batches = self.classes().chunks(COLUMNS_AT_ONCE);
        for (classes, start) in batches.zip((0..).step_by(COLUMNS_AT_ONCE)) {
            let rankings = self.rows().rankings(start..start + classes.len())?;
            for (class, ranking) in classes.iter().zip(rankings) {
                average.add(class, ranking.as_ref().map(&mut metric), 1.0)?;
            }
        }
        average.finish()
    }

    /// The mean recall of the head, middle and tail classes: those whose rows in `training` are
    /// above, within and below `middle`.
    ///
    /// Predictions are those of the [`confusion_matrix`](Self::confusion_matrix). A class with no
    /// rows here is left out, and a group with no class left is `None`.
    ///
    /// ```
    /// use counterweight::{metrics::ClassScores, ndarray::array, prevalence::ClassCounts};
    ///
    /// let training = ClassCounts::new([("cat", 5000), ("lynx", 60), ("ocelot", 4)])?;
    /// let proba = array![[0.9, 0.1, 0.0], [0.6, 0.1, 0.3]];
    /// let scores = ClassScores::new(&["cat", "ocelot"], &proba, training.classes())?;
    /// let [head, middle, tail] = scores.recall_by_size(&training, 20..=100)?;
    /// assert_eq!((head, middle, tail), (Some(1.0), None, Some(0.0)));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `middle` is empty, or `training` has rows of a class that is not listed here.
    #[doc(alias = "long_tail", alias = "few_shot")]
    pub fn recall_by_size(
        &self,
        training: &ClassCounts<L>,
        middle: RangeInclusive<usize>,
    ) -> Result<[Option<f64>; 3]> {
        if middle.is_empty() {
            return Err(Error::parameter(
                "middle",
                middle,
                "a range that is not empty",
            ));
        }
        for (class, _) in training.iter().filter(|&(_, rows)| rows > 0) {
            label::require("training", self.classes(), class)?;
        }
        let mut groups = [(0.0, 0.0); 3];
        for (class, counts) in self.confusion_matrix()?.per_class() {
            let rows = training.get(class);
            let group = usize::from(rows <= *middle.end()) + usize::from(rows < *middle.start());
            if let Some(recall) = counts.recall() {
                groups[group] = (groups[group].0 + recall, groups[group].1 + 1.0);
            }
        }
        Ok(groups.map(|(sum, classes)| float::ratio(sum, classes)))
    }

    fn rows(&self) -> CodedRows<'_> {
        CodedRows {
            actual: &self.actual.codes,
            probabilities: &self.probabilities,
            weights: &self.weights,
        }
    }
}

/// Leaves out the rows, which can run to millions.
impl<L: Label> Debug for ClassScores<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassScores")
            .field("classes", &self.classes())
            .field("rows", &self.actual.codes.len())
            .finish_non_exhaustive()
    }
}

/// The rows without their label type.
struct CodedRows<'a> {
    actual: &'a [u32],
    probabilities: &'a ProbabilityTable<'a>,
    weights: &'a Weights<'a>,
}

impl CodedRows<'_> {
    fn top_k_accuracy(&self, k: usize) -> Result<f64> {
        let classes = self.probabilities.classes();
        if !(1..=classes).contains(&k) {
            let expected = format!("from 1 to the {classes} classes");
            return Err(Error::parameter("k", k, expected));
        }
        let unit = float::power_of_two_below(self.weights.total(self.actual.len()));
        let (mut right, mut all) = (0.0, 0.0);
        for (row, &class) in self.actual.iter().enumerate() {
            let own = self.probabilities.get(row, class as usize);
            let (mut above, mut tied) = (0, 0);
            for p in self.probabilities.unnormalized(row) {
                above += usize::from(p > own);
                tied += usize::from(p == own);
            }
            let weight = self.weights.get(row) / unit;
            right += weight * (k.saturating_sub(above).min(tied) as f64 / tied as f64);
            all += weight;
        }
        Ok(right / all)
    }

    fn ranking(&self, sides: &Sides, class: usize) -> Result<Ranking> {
        Ranking::of_sides(
            sides,
            &self.probabilities.given().column(class)?,
            self.weights,
        )
    }

    /// The ranking of each of `classes` that has some of the weight but not all.
    fn rankings(&self, classes: Range<usize>) -> Result<Vec<Option<Ranking>>> {
        let (given, rows) = (self.probabilities.given(), 0..self.actual.len());
        let get = |row: usize, class: usize| given.get(row * given.ncols() + class);
        let columns = copy_columns(rows, classes.clone(), get)?;
        let rankings = parallel::map(classes.zip(columns), |(class, column)| {
            let sides = Sides::of_codes(self.actual, Some(class))?;
            let has_both = [true, false].map(|side| sides.has_weight(side, self.weights));
            (has_both == [true; 2])
                .then(|| Ranking::of_column(&sides, column, given.precision(), self.weights))
                .transpose()
        });
        rankings.into_iter().collect()
    }
}
