//! The confusion counts of multilabel decisions.

use std::fmt;

use ndarray::{ArrayView2, AsArray, Ix2};

use super::{mean, same_shape};
use crate::Result;
use crate::base::input::Matrix;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{memory, table};
use crate::data::Weighted;
use crate::metrics::{BinaryCounts, MetricValue, Undefined, WeightSummary};

/// Each tag's true and false positives and negatives, and their averages. Printing it gives a
/// table.
///
/// ```
/// use counterweight::metrics::{BinaryCounts, Undefined};
/// use counterweight::multilabel::LabelCounts;
/// use counterweight::ndarray::array;
///
/// let tags = array![[true, false], [true, true], [true, false]];
/// let counts = LabelCounts::new(&tags, &array![[true, false], [true, false], [true, false]])?;
///
/// // Missing the rare tag costs the macro average more.
/// assert_eq!(counts.micro().recall(), Some(0.75));
/// assert_eq!(counts.macro_average(BinaryCounts::recall, Undefined::Skip)?, 0.5);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "multilabel_confusion_matrix")]
#[derive(Debug, Clone, PartialEq)]
pub struct LabelCounts {
    per_tag: Vec<BinaryCounts>,
    micro: BinaryCounts,
}

impl LabelCounts {
    /// Counts the `decisions` against the actual `tags`.
    ///
    /// # Errors
    ///
    /// If the matrices are empty or differ in shape.
    pub fn new<'a, 'd>(
        tags: impl Into<Weighted<'a, bool, Ix2>>,
        decisions: impl AsArray<'d, bool, Ix2>,
    ) -> Result<Self> {
        let (tags, weights) = tags.into().read("tags")?;
        Self::count(tags, decisions.into(), &weights)
    }

    fn count(
        tags: ArrayView2<'_, bool>,
        decisions: ArrayView2<'_, bool>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        same_shape("decisions", decisions.dim(), tags.dim())?;
        let (tags, decisions) = (
            Matrix::new("tags", tags)?,
            Matrix::new("decisions", decisions)?,
        );
        let rows = tags.rows().zip(decisions.rows()).enumerate();
        let per_tag: Vec<_> = if weights.kind() == WeightKind::Sampled {
            let summaries = tally(rows, tags.ncols(), weights, WeightSummary::add)?;
            summaries
                .into_iter()
                .map(BinaryCounts::from_summaries)
                .collect()
        } else {
            let cells = tally(rows, tags.ncols(), weights, |sum: &mut f64, weight| {
                *sum += weight
            })?;
            cells.into_iter().map(BinaryCounts::from_cells).collect()
        };
        let mut micro = per_tag[0];
        per_tag[1..]
            .iter()
            .try_for_each(|counts| micro.merge(counts))?;
        let micro = micro.derived();
        Ok(Self { per_tag, micro })
    }

    /// The counts of each tag.
    pub fn per_tag(&self) -> &[BinaryCounts] {
        &self.per_tag
    }

    /// The sum of every tag's counts. Its metrics are the micro averages. A row's tags are not
    /// independent, so their intervals come from a [`Bootstrap`](crate::validation::Bootstrap).
    pub fn micro(&self) -> BinaryCounts {
        self.micro
    }

    /// The mean of `metric` over the tags, each counting once.
    ///
    /// # Errors
    ///
    /// If `metric` fails, a value is undefined under [`Undefined::Error`], or every tag is skipped.
    pub fn macro_average<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&BinaryCounts) -> V,
        undefined: Undefined,
    ) -> Result<f64> {
        mean(
            self.per_tag.iter().map(|counts| Some(metric(counts))),
            undefined,
        )
    }
}

/// Adds each row's weight to the cell that its tag and decision make, for each of `tags` tags.
fn tally<'a, T: Copy + Default + Send + Sync>(
    rows: impl Iterator<Item = (usize, (&'a [bool], &'a [bool]))>,
    tags: usize,
    weights: &Weights<'_>,
    add: impl Fn(&mut T, f64),
) -> Result<Vec<[T; 4]>> {
    let mut cells = memory::filled("the counts", tags, [T::default(); 4])?;
    for (row, (tags, decisions)) in rows {
        for ((cells, &has), &flagged) in cells.iter_mut().zip(tags).zip(decisions) {
            add(
                &mut cells[BinaryCounts::cell_of(has, flagged)],
                weights.get(row),
            );
        }
    }
    Ok(cells)
}

impl fmt::Display for LabelCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |name: String, counts: &BinaryCounts| {
            let rates = [counts.precision(), counts.recall(), counts.f1()];
            let rates = rates.map(|rate| rate.map_or("-".into(), |rate| table::number(f, rate)));
            [
                vec![name],
                rates.to_vec(),
                vec![table::count(f, counts.positives())],
            ]
            .concat()
        };
        let mut rows = vec![
            ["tag", "precision", "recall", "F1", "rows"]
                .map(String::from)
                .to_vec(),
        ];
        rows.extend(
            self.per_tag
                .iter()
                .enumerate()
                .map(|(tag, counts)| line(tag.to_string(), counts)),
        );
        rows.push(line("micro".into(), &self.micro()));
        table::write(f, &rows)
    }
}
