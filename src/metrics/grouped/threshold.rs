//! The threshold that meets a guarantee on rows that are grouped, or sampled unequally.

use super::size::GroupedRate;
use super::{GroupedRanking, GroupedRow};
use crate::base::special::normal::critical_value;
use crate::base::weights::WeightKind;
use crate::metrics::guarantee::{Evidence, binomial};
use crate::metrics::sample::{self, WeightSummary};
use crate::metrics::{Guarantee, GuaranteedRate, GuaranteedThreshold};
use crate::{Error, Result};

/// For precision, each candidate threshold flags this many times as many rows as the one before.
const GROWTH: f64 = 1.2;

/// A test of whether the rows so far prove that an error rate is at most `rate`.
struct RateTest {
    rate: f64,
    risk: f64,
    z: f64,
    /// If the rows are grouped, a floor on their effective sample size.
    least_size: Option<f64>,
    /// If the rows in the rate's denominator have unequal weights, the largest.
    heaviest: Option<f64>,
}

impl RateTest {
    /// `summaries` has the rows decided correctly and wrongly. An error that the sample missed
    /// could weigh as much as `unseen`.
    fn passes(
        &self,
        by_group: &mut GroupedRate,
        summaries: [WeightSummary; 2],
        unseen: f64,
    ) -> bool {
        let by_groups = self.least_size.is_none_or(|least| {
            let size = by_group
                .effective_size(self.z)
                .max(least.min(by_group.rows()));
            binomial::proves(by_group.rate(), size, self.rate, self.risk)
        });
        by_groups
            && self.heaviest.is_none_or(|heaviest| {
                let errors = summaries[1].with_rows(1.0, heaviest.max(unseen));
                sample::lowest_share(summaries[0], errors, self.z) >= 1.0 - self.rate
            })
    }
}

impl GroupedRanking {
    /// The threshold that meets `guarantee` on the population that the groups were drawn from.
    ///
    /// For recall and false positives it goes through the thresholds from the safest, and stops
    /// before the first whose binomial bound fails at the effective sample size. For precision it
    /// tries a few dozen thresholds, and divides 1 − confidence among them. Where every group has
    /// one row, it is [the exact rule](crate::metrics::Ranking::guaranteed_threshold).
    ///
    /// If [sampling weights](crate::data::Weighted::sampled) differ, a threshold must also pass the
    /// [gamma bound](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// [`Error::TooFewRows`] if the groups are too few or too unequal in size to prove the
    /// guarantee, and otherwise as for the exact rule.
    pub fn guaranteed_threshold(&self, guarantee: Guarantee) -> Result<GuaranteedThreshold> {
        self.threshold(guarantee, false)
    }

    /// If the groups `are_periods`, no confidence is claimed, so having few of them is not an
    /// error.
    pub(crate) fn threshold(
        &self,
        guarantee: Guarantee,
        are_periods: bool,
    ) -> Result<GuaranteedThreshold> {
        let needed = guarantee.rows_needed()? as f64;
        let counted = self
            .rows
            .iter()
            .filter(|row| guarantee.is_about(row.is_positive));
        let mut by_group = GroupedRate::new(self.groups, self.kind);
        counted
            .clone()
            .for_each(|row| by_group.add(row.group, row.weight, false));
        let (kish, occupied) = by_group.group_counts();
        let evidence = match self.groups {
            0 => Evidence::Sampled,
            _ if are_periods => Evidence::Periods(occupied as u64),
            _ => Evidence::Groups(occupied as u64),
        };
        let weights = self.rows.iter().map(|row| (row.is_positive, row.weight));
        let is_even = self.kind == WeightKind::Counts || guarantee.has_equal_weights(weights);
        let is_grouped = self.groups > 0;
        if is_even && (!is_grouped || kish >= by_group.rows() * (1.0 - 1e-9)) {
            return Ok(self
                .ranking
                .guaranteed_threshold(guarantee)?
                .resting_on(evidence));
        }
        let too_few = |rows, found: f64, needed: f64| Error::TooFewRows {
            promise: guarantee.to_string(),
            rows,
            found: found as usize,
            needed: needed as usize,
        };
        if is_grouped && !are_periods && kish < needed {
            let groups = "groups of equal size among the rows that the rate counts, or as many effective groups";
            return Err(too_few(groups, kish, needed));
        }
        let test = |risk: f64| RateTest {
            rate: guarantee.error_rate(),
            risk,
            z: critical_value(1.0 - 2.0 * risk),
            least_size: is_grouped.then_some(if are_periods { 2.0 * needed } else { 0.0 }),
            heaviest: (!is_even).then(|| counted.clone().map(|row| row.weight).fold(0.0, f64::max)),
        };
        let (rows, risk) = (by_group.rows(), guarantee.risk());
        let threshold = match guarantee.rate {
            GuaranteedRate::Recall => {
                last_safe(self.rows.iter().rev(), true, by_group, &test(risk))
            }
            GuaranteedRate::FalsePositiveRate => {
                last_safe(self.rows.iter(), false, by_group, &test(risk))
                    .map(|score| self.ranking.just_above(score))
            }
            GuaranteedRate::Precision => {
                let candidates = (self.rows.len() as f64 / needed).max(1.0).ln() / GROWTH.ln();
                let found = self.lowest_precise(needed, &test(risk / (candidates.floor() + 1.0)));
                Some(found.ok_or(Error::Infeasible {
                    candidate: "threshold's provable precision",
                })?)
            }
        };
        let about =
            "equally weighted rows that the rate counts, and more if an unseen row could be heavy";
        let threshold =
            threshold.ok_or_else(|| too_few(about, rows, needed.max(rows.floor() + 1.0)))?;
        GuaranteedThreshold::new(
            threshold,
            guarantee,
            self.ranking.at_threshold(threshold)?,
            evidence,
        )
    }

    /// The lowest threshold that passes, of those that first flag `rows` rows, then [`GROWTH`]
    /// times as many, and so on.
    fn lowest_precise(&self, mut rows: f64, test: &RateTest) -> Option<f64> {
        let (mut by_group, mut summaries) = (
            GroupedRate::new(self.groups, self.kind),
            [WeightSummary::default(); 2],
        );
        let (mut flagged, mut heaviest, mut lowest) = (0, 0.0_f64, None);
        for tied in self.rows.chunk_by(|a, b| a.score == b.score) {
            for row in tied {
                by_group.add(row.group, row.weight, !row.is_positive);
                summaries[usize::from(!row.is_positive)].add(row.weight);
                heaviest = heaviest.max(row.weight);
            }
            flagged += tied.len();
            if flagged as f64 >= rows {
                rows = flagged as f64 * GROWTH;
                let test = RateTest {
                    heaviest: test.heaviest.map(|_| heaviest),
                    ..*test
                };
                if test.passes(&mut by_group, summaries, 0.0) {
                    lowest = Some(tied[0].score);
                }
            }
        }
        lowest
    }
}

/// Goes through `rows` in the order in which they would become errors, and returns the last score
/// of `class` at which `test` passes, with the rows of `class` before that score as the errors.
fn last_safe<'r>(
    rows: impl DoubleEndedIterator<Item = &'r GroupedRow> + Clone,
    class: bool,
    mut by_group: GroupedRate,
    test: &RateTest,
) -> Option<f64> {
    // Subtracting weights would lose small ones, so the rows that are still correct are summed in
    // advance, from the far end.
    let mut rest = vec![WeightSummary::default()];
    if test.heaviest.is_some() {
        for row in rows.clone().rev().filter(|row| row.is_positive == class) {
            rest.push(rest[rest.len() - 1].with_rows(1.0, row.weight));
        }
    }
    let (mut errors, mut unseen, mut safe) = (WeightSummary::default(), 0.0_f64, None);
    for row in rows {
        unseen = unseen.max(row.weight);
        if row.is_positive != class {
            continue;
        }
        let right = rest.pop().unwrap_or_default();
        if safe != Some(row.score) && !test.passes(&mut by_group, [right, errors], unseen) {
            break;
        }
        safe = Some(row.score);
        by_group.add_to_numerator(row.group, row.weight);
        errors.add(row.weight);
    }
    safe
}
