//! The rates of decisions in each subgroup.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::AsArray;

use super::sample::WeightSummary;
use super::{BinaryCounts, Rate};
use crate::base::error::name;
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::sides::Sides;
use crate::base::table;
use crate::base::weights::{WeightKind, Weights};
use crate::data::Weighted;
use crate::{Label, Result};

const COLUMNS: [(&str, Rate); 4] = [
    ("flagged", Rate::FlaggedRate),
    ("recall", Rate::Recall),
    ("precision", Rate::Precision),
    ("false-positive rate", Rate::FalsePositiveRate),
];

/// The rates of yes-or-no decisions in each subgroup, such as a region or an age band.
///
/// It prints as a table with 95% [intervals](BinaryCounts::interval), where `-` is an undefined
/// rate and a precision such as `{:.2}` sets the decimals. Each interval holds on its own: among
/// many groups, some will miss by chance.
///
/// ```
/// use counterweight::metrics::SubgroupRates;
///
/// let actual = ["fraud", "ok", "fraud", "fraud", "ok"];
/// let flagged = [true, false, true, false, true];
/// let region = ["north", "north", "south", "south", "south"]; // or `table.category("region")?`
///
/// let rates = SubgroupRates::new(&actual, &flagged, &"fraud", &region)?;
/// println!("{rates:.2}");
/// assert_eq!(rates.group(&"south")?.recall(), Some(0.5));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias("fairness", "MetricFrame", "slices"))]
#[derive(Debug, Clone, PartialEq)]
pub struct SubgroupRates<G: Label> {
    groups: Vec<G>,
    counts: Vec<BinaryCounts>,
    overall: BinaryCounts,
}

impl<G: Label> SubgroupRates<G> {
    /// Counts `decisions` as [`BinaryCounts::from_decisions`] does, by each row's label in
    /// `groups`. A group whose rows all weigh 0 is left out.
    ///
    /// # Errors
    ///
    /// As for [`BinaryCounts::from_decisions`], and if there is not one group for each row.
    pub fn new<'a, 'd, 'g, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
        groups: impl AsArray<'g, G>,
    ) -> Result<Self>
    where
        G: 'g,
    {
        let (decisions, groups) = (decisions.into(), groups.into());
        let (actual, weights) = actual.into().read_paired(("decisions", decisions.len()))?;
        input::same_length(("groups", groups.len()), ("actual", actual.len()))?;
        let sides = Sides::named("actual", actual, positive, &weights, Empty::Reject)?;
        let (decisions, groups) = (
            input::contiguous(decisions)?,
            Encoded::new("groups", groups)?,
        );
        let overall = BinaryCounts::of_sides(&sides, &decisions, &weights);
        let by = (&groups.codes[..], groups.classes.len());
        let counts = count(&sides, &decisions, &weights, by);
        let (groups, counts) = (groups.classes.into_iter().zip(counts))
            .filter(|(_, counts)| counts.total() > 0.0)
            .unzip();
        Ok(Self {
            groups,
            counts,
            overall,
        })
    }

    /// The counts of one group, which give any other metric or interval.
    ///
    /// # Errors
    ///
    /// If no row with weight is in that group.
    pub fn group<Q: Ord + Debug + ?Sized>(&self, group: &Q) -> Result<BinaryCounts>
    where
        G: Borrow<Q>,
    {
        label::require("group", &self.groups, group).map(|at| self.counts[at])
    }

    /// Each group with its counts, in sorted order.
    pub fn per_group(
        &self,
    ) -> impl ExactSizeIterator<Item = (&G, BinaryCounts)> + DoubleEndedIterator + Clone {
        self.groups.iter().zip(self.counts.iter().copied())
    }
}

fn count(
    sides: &Sides,
    decisions: &[bool],
    weights: &Weights<'_>,
    (codes, groups): (&[u32], usize),
) -> Vec<BinaryCounts> {
    let mut summaries = vec![[WeightSummary::default(); 4]; groups];
    for (row, &group) in codes.iter().enumerate() {
        let cell = BinaryCounts::cell_of(sides.is_positive[row], decisions[row]);
        summaries[group as usize][cell].add(weights.get(row));
    }
    let all =
        [0, 1, 2, 3].map(|cell| WeightSummary::sum(summaries.iter().map(|group| group[cell])));
    let counts = |own: [WeightSummary; 4]| match weights.kind() {
        WeightKind::Counts => BinaryCounts::from_cells(own.map(|summary| summary.total)),
        // With no row on one side of the threshold, only other groups show what one would weigh.
        WeightKind::Sampled => BinaryCounts::from_summaries([0, 1, 2, 3].map(|cell| {
            if own[cell].total + own[cell ^ 1].total > 0.0 {
                own[cell]
            } else {
                WeightSummary::new(0.0, all[cell].profile())
            }
        })),
    };
    let named = |own| counts(own).of_class(sides.key);
    summaries.into_iter().map(named).collect()
}

impl<G: Label> fmt::Display for SubgroupRates<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self
            .per_group()
            .map(|(group, counts)| (name(group), counts));
        write(f, groups.chain([("all".into(), self.overall)]).collect())
    }
}

fn write(f: &mut fmt::Formatter<'_>, groups: Vec<(String, BinaryCounts)>) -> fmt::Result {
    let headings = ["group", "total", "positives"].into_iter();
    let headings = headings.chain(COLUMNS.map(|(heading, _)| heading));
    let mut rows = vec![headings.map(String::from).collect()];
    for (group, counts) in groups {
        let sizes = [counts.total(), counts.positives()].map(|size| table::count(f, size));
        let rates = COLUMNS.map(|(_, rate)| match counts.interval(rate, 0.95) {
            Ok(found) => {
                let numbers = [found.estimate(), found.lower(), found.upper()];
                let [estimate, lower, upper] = numbers.map(|value| table::number(f, value));
                format!("{estimate} ({lower} to {upper})")
            }
            Err(_) => "-".into(),
        });
        rows.push([&[group][..], &sizes, &rates].concat());
    }
    table::write(f, &rows)?;
    f.write_str("\n95% intervals in brackets")
}
