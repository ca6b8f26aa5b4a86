//! The threshold that keeps a guarantee on rows that are grouped, or sampled unequally.

use super::size::Shares;
use super::{GroupedRanking, Row};
use crate::base::special::normal::critical_value;
use crate::metrics::promise::{Evidence, allowance};
use crate::metrics::sample::{self, Load};
use crate::metrics::{Guarantee, GuaranteedThreshold, Promised};
use crate::{Error, Result};

/// For precision, each cut that is tried flags this many times the rows of the one before.
const GROWTH: f64 = 1.2;

/// Whether the rows so far prove a low rate of errors.
struct Test {
    rate: f64,
    risk: f64,
    z: f64,
    /// If the rows are grouped, the least size that they are taken to be worth.
    least_size: Option<f64>,
    /// If the rows that count weigh unequally, the most that one does.
    heaviest: Option<f64>,
}

impl Test {
    /// `loads` has the rows decided rightly and wrongly. An error that went unseen could weigh as much
    /// as `unseen`.
    fn passes(&self, shares: &mut Shares, loads: [Load; 2], unseen: f64) -> bool {
        let by_groups = self.least_size.is_none_or(|least| {
            let size = shares.effective_size(self.z).max(least.min(shares.rows()));
            allowance::proves(shares.share(), size, self.rate, self.risk)
        });
        by_groups
            && self.heaviest.is_none_or(|heaviest| {
                let errors = loads[1].with_rows(1.0, heaviest.max(unseen));
                sample::lowest_share(loads[0], errors, self.z) >= 1.0 - self.rate
            })
    }
}

impl GroupedRanking {
    /// The threshold that keeps `guarantee` on the population that the groups were drawn from.
    ///
    /// For recall and false positives it goes through the thresholds from the safest, and stops before
    /// the first whose binomial bound fails at the effective size. For precision it tries a few dozen,
    /// and shares the risk among them. Where every group has one row, it is
    /// [the exact rule](crate::metrics::Ranking::guaranteed_threshold).
    ///
    /// If [sampling weights](crate::data::Weighted::sampled) differ, a threshold must also pass the
    /// [gamma bound](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// [`Error::TooFewRows`] if the groups are too few or too unequal in size to prove it, and
    /// otherwise as for the exact rule.
    pub fn guaranteed_threshold(&self, guarantee: Guarantee) -> Result<GuaranteedThreshold> {
        self.threshold(guarantee, false)
    }

    /// If the groups `are_periods`, no confidence is claimed, and so few of them are no error.
    pub(crate) fn threshold(
        &self,
        guarantee: Guarantee,
        are_periods: bool,
    ) -> Result<GuaranteedThreshold> {
        let needed = guarantee.rows_needed()? as f64;
        let counts = |row: &&Row| match guarantee.promised {
            Promised::Recall => row.is_positive,
            Promised::FalsePositiveRate => !row.is_positive,
            Promised::Precision => true,
        };
        let counted = self.rows.iter().filter(counts);
        let mut shares = Shares::new(self.groups, self.kind);
        counted
            .clone()
            .for_each(|row| shares.add(row.group, row.weight, false));
        let (kish, present) = shares.group_sizes();
        let evidence = match self.groups {
            0 => Evidence::Sampled,
            _ if are_periods => Evidence::Periods(present as u64),
            _ => Evidence::Groups(present as u64),
        };
        let (is_even, is_grouped) = (self.are_drawn_alike(counted.clone()), self.groups > 0);
        if is_even && (!is_grouped || kish >= shares.rows() * (1.0 - 1e-9)) {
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
            let groups = "groups of equal size among the rows that it is about, or their worth in unequal ones";
            return Err(too_few(groups, kish, needed));
        }
        let test = |risk: f64| Test {
            rate: guarantee.error_rate(),
            risk,
            z: critical_value(1.0 - 2.0 * risk),
            least_size: is_grouped.then_some(if are_periods { 2.0 * needed } else { 0.0 }),
            heaviest: (!is_even).then(|| counted.clone().map(|row| row.weight).fold(0.0, f64::max)),
        };
        let (rows, risk) = (shares.rows(), guarantee.risk());
        let threshold = match guarantee.promised {
            Promised::Recall => last_safe(self.rows.iter().rev(), true, shares, &test(risk)),
            Promised::FalsePositiveRate => last_safe(self.rows.iter(), false, shares, &test(risk))
                .map(|score| self.ranking.just_above(score)),
            Promised::Precision => {
                let cuts = (self.rows.len() as f64 / needed).max(1.0).ln() / GROWTH.ln();
                let found = self.lowest_precise(needed, &test(risk / (cuts.floor() + 1.0)));
                Some(found.ok_or(Error::Infeasible {
                    candidate: "threshold's provable precision",
                })?)
            }
        };
        let about =
            "rows that it is about, at equal weights, and more where an unseen one could be heavy";
        let threshold =
            threshold.ok_or_else(|| too_few(about, rows, needed.max(rows.floor() + 1.0)))?;
        GuaranteedThreshold::new(
            threshold,
            guarantee,
            self.ranking.at_threshold(threshold)?,
            evidence,
        )
    }

    /// The lowest threshold that passes, of those that first flag `rows` rows, then [`GROWTH`] times
    /// as many, and so on.
    fn lowest_precise(&self, mut rows: f64, test: &Test) -> Option<f64> {
        let (mut shares, mut loads) = (Shares::new(self.groups, self.kind), [Load::default(); 2]);
        let (mut flagged, mut heaviest, mut lowest) = (0, 0.0_f64, None);
        for tied in self.rows.chunk_by(|a, b| a.score == b.score) {
            for row in tied {
                shares.add(row.group, row.weight, !row.is_positive);
                loads[usize::from(!row.is_positive)].add(row.weight);
                heaviest = heaviest.max(row.weight);
            }
            flagged += tied.len();
            if flagged as f64 >= rows {
                rows = flagged as f64 * GROWTH;
                let test = Test {
                    heaviest: test.heaviest.map(|_| heaviest),
                    ..*test
                };
                if test.passes(&mut shares, loads, 0.0) {
                    lowest = Some(tied[0].score);
                }
            }
        }
        lowest
    }
}

/// Goes through `rows` in the order in which they would become errors, and gives the last score of
/// the counted `class` whose rows need not be errors yet for `test` to pass.
fn last_safe<'r>(
    rows: impl DoubleEndedIterator<Item = &'r Row> + Clone,
    class: bool,
    mut shares: Shares,
    test: &Test,
) -> Option<f64> {
    // Sums of weights are built by adding, so those of the rows still right are kept from the far end.
    let mut rest = vec![Load::default()];
    if test.heaviest.is_some() {
        for row in rows.clone().rev().filter(|row| row.is_positive == class) {
            rest.push(rest[rest.len() - 1].with_rows(1.0, row.weight));
        }
    }
    let (mut errors, mut unseen, mut safe) = (Load::default(), 0.0_f64, None);
    for row in rows {
        unseen = unseen.max(row.weight);
        if row.is_positive != class {
            continue;
        }
        let right = rest.pop().unwrap_or_default();
        if safe != Some(row.score) && !test.passes(&mut shares, [right, errors], unseen) {
            break;
        }
        safe = Some(row.score);
        shares.include(row.group, row.weight);
        errors.add(row.weight);
    }
    safe
}
