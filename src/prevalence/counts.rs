//! Rows per class.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use ndarray::AsArray;

use super::Prevalence;
use crate::base::error::name;
use crate::base::label::{self, Encoded};
use crate::base::per_class::PerClass;
use crate::base::{float, table};
use crate::{Error, Interval, Label, Result};

/// How many rows each class has. There is always at least one row.
///
/// ```
/// use counterweight::prevalence::ClassCounts;
///
/// let mut counts = ClassCounts::from_labels(&["ok", "ok", "fraud"])?;
/// counts.merge(&ClassCounts::from_labels(&["ok", "ok"])?)?;
/// assert_eq!(counts.get(&"ok"), 4);
/// assert_eq!(counts.minority(), &"fraud");
/// assert_eq!(counts.imbalance_ratio(), Some(4.0));
/// println!("{counts}");
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::ClassCounts<L>", try_from = "stored::ClassCounts<L>")
)]
pub struct ClassCounts<L: Label> {
    counts: PerClass<L, usize>,
}

impl<L: Label> ClassCounts<L> {
    /// Takes each class with its count, in any order. A class may have 0 rows.
    ///
    /// # Errors
    ///
    /// If a class is named twice, or the total is 0 or overflows.
    pub fn new(counts: impl IntoIterator<Item = (L, usize)>) -> Result<Self> {
        let (classes, counts) = label::sorted_pairs("counts", counts)?;
        Self::from_sorted(classes, counts)
    }

    /// Counts labels.
    ///
    /// # Errors
    ///
    /// If `labels` is empty.
    pub fn from_labels<'a>(labels: impl AsArray<'a, L>) -> Result<Self>
    where
        L: 'a,
    {
        let Encoded {
            classes, counts, ..
        } = Encoded::new("labels", labels.into())?;
        Ok(Self {
            counts: PerClass::from_sorted(classes, counts),
        })
    }

    /// Checks the counts of classes that are already sorted and distinct.
    pub(crate) fn from_sorted(classes: Vec<L>, counts: Vec<usize>) -> Result<Self> {
        match counts
            .iter()
            .try_fold(0_usize, |total, &count| total.checked_add(count))
        {
            Some(0) => Err(Error::Empty {
                argument: "counts",
                unit: "row",
            }),
            Some(_) => Ok(Self {
                counts: PerClass::from_sorted(classes, counts),
            }),
            None => Err(TOTAL_OVERFLOWS),
        }
    }

    /// Adds the counts of another chunk, which may have other classes.
    ///
    /// # Errors
    ///
    /// If the total overflows, in which case nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.total()
            .checked_add(other.total())
            .ok_or(TOTAL_OVERFLOWS)?;
        let mut merged = BTreeMap::new();
        for (class, count) in self.iter().chain(other.iter()) {
            *merged.entry(class.clone()).or_insert(0) += count;
        }
        let (classes, counts) = merged.into_iter().unzip();
        self.counts = PerClass::from_sorted(classes, counts);
        Ok(())
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.counts.classes()
    }

    /// The counts, in the order of [`classes`](Self::classes).
    pub fn counts(&self) -> &[usize] {
        self.counts.values()
    }

    /// Each class with its count, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, usize)> + DoubleEndedIterator + Clone {
        self.counts.iter()
    }

    /// The number of rows of a class, or 0 if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> usize
    where
        L: Borrow<Q>,
    {
        self.counts.get(class).unwrap_or(0)
    }

    /// The total number of rows.
    pub fn total(&self) -> usize {
        self.counts().iter().sum()
    }

    /// The class with the fewest rows; on a tie, the first in class order.
    pub fn minority(&self) -> &L {
        &self.classes()[self.extreme(|count, best| count < best)]
    }

    /// The class with the most rows; on a tie, the first in class order.
    pub fn majority(&self) -> &L {
        &self.classes()[self.extreme(|count, best| count > best)]
    }

    /// The largest count over the smallest, or `None` if a class has no rows.
    pub fn imbalance_ratio(&self) -> Option<f64> {
        float::ratio(
            self.get(self.majority()) as f64,
            self.get(self.minority()) as f64,
        )
    }

    /// Each class's share of the rows.
    pub fn prevalence(&self) -> Prevalence<L> {
        let masses = self.counts().iter().map(|&count| count as f64).collect();
        Prevalence::from_masses(self.classes().to_vec(), masses)
    }

    /// Wilson's score interval for a class's share of the population that the rows were drawn
    /// from. Its coverage is close to `level` on average, but can fall short at a handful of rows.
    ///
    /// It assumes independent rows, drawn without regard to their class.
    ///
    /// ```
    /// use counterweight::prevalence::ClassCounts;
    ///
    /// let counts = ClassCounts::new([("fraud", 5), ("ok", 95)])?;
    /// let wilson = counts.wilson_interval(&"fraud", 0.95)?;
    /// assert_eq!(wilson.to_string(), "0.0500 (95% interval 0.0215 to 0.1118)");
    /// let exact = counts.exact_interval(&"fraud", 0.95)?;
    /// assert_eq!(exact.to_string(), "0.0500 (95% interval 0.0164 to 0.1128)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `class` is not listed (list one that was never seen with a count of 0), or `level` is not
    /// between 0 and 1.
    pub fn wilson_interval<Q: Ord + Debug + ?Sized>(
        &self,
        class: &Q,
        level: f64,
    ) -> Result<Interval>
    where
        L: Borrow<Q>,
    {
        let count = self.counts()[label::require("class", self.classes(), class)?];
        let total = self.total() as f64;
        Interval::wilson(count as f64 / total, total, level)
    }

    /// The exact interval of Clopper and Pearson for a class's share: each end is the share at
    /// which a count as extreme as this one has probability `(1 − level) / 2`. Its coverage is never
    /// below `level`.
    ///
    /// It assumes independent rows, drawn without regard to their class.
    ///
    /// # Errors
    ///
    /// As for [`wilson_interval`](Self::wilson_interval).
    pub fn exact_interval<Q: Ord + Debug + ?Sized>(&self, class: &Q, level: f64) -> Result<Interval>
    where
        L: Borrow<Q>,
    {
        let count = self.counts()[label::require("class", self.classes(), class)?];
        Interval::clopper_pearson(count, self.total() - count, level)
    }

    fn extreme(&self, beats: impl Fn(usize, usize) -> bool) -> usize {
        (1..self.counts().len()).fold(0, |best, at| {
            if beats(self.counts()[at], self.counts()[best]) {
                at
            } else {
                best
            }
        })
    }
}

const TOTAL_OVERFLOWS: Error = Error::OutOfRange {
    quantity: "the total count",
    remedy: "check the counts",
};

impl<L: Label> fmt::Display for ClassCounts<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total();
        let mut rows = vec![["class", "rows", "share"].map(String::from).to_vec()];
        for (class, count) in self.iter() {
            let share = table::number(f, count as f64 / total as f64);
            rows.push(vec![name(class), count.to_string(), share]);
        }
        rows.push(vec!["total".into(), total.to_string()]);
        table::write(f, &rows)?;
        match self.imbalance_ratio() {
            Some(ratio) => write!(f, "\nimbalance ratio {ratio:.1} to 1"),
            None => write!(f, "\nimbalance ratio undefined"),
        }
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{check_per_class, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct ClassCounts<L> {
            classes: Vec<L>,
            counts: Vec<usize>,
        }
    }

    impl<L: Label> From<super::ClassCounts<L>> for ClassCounts<L> {
        fn from(value: super::ClassCounts<L>) -> Self {
            let (classes, counts) = value.counts.into_parts();
            Self {
                version: 1,
                classes,
                counts,
            }
        }
    }

    impl<L: Label> TryFrom<ClassCounts<L>> for super::ClassCounts<L> {
        type Error = Error;

        fn try_from(stored: ClassCounts<L>) -> Result<Self> {
            check_per_class(&stored.classes, ("counts", stored.counts.len()))?;
            Self::from_sorted(stored.classes, stored.counts)
        }
    }
}
