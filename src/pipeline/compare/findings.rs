//! What a comparison found, and how it chooses.

use std::fmt;

use super::measure::{Measure, Measured};
use super::paired;
use crate::base::table;
use crate::pipeline::notes::Notes;
use crate::{Interval, Result};

/// The probability that any candidate's confidence interval for one measure misses the truth.
const RISK: f64 = 0.05;

/// A candidate's value of one measure, and its difference from the baseline.
type TableEntry = (f64, Interval);

/// The measures of all candidates, and the choice among them.
#[derive(Debug, Clone)]
pub(super) struct Findings {
    pub(super) names: Vec<String>,
    columns: Vec<(Measure, Vec<Option<TableEntry>>)>,
    /// The candidate that the others are compared with: the first that was not ruled out.
    baseline: usize,
    /// The candidates that were ruled out, each with the reason.
    ruled_out: Vec<(usize, String)>,
    /// The measure that the rule minimises.
    loss: Measure,
    /// The candidate to use if it is not the baseline, and the measure that decided.
    winner: Option<(usize, Measure)>,
    notes: Notes,
}

impl Findings {
    /// A candidate with an error is ruled out. At least one has none.
    pub(super) fn new(
        candidates: &[(&str, Result<Measured>)],
        loss: Measure,
        notes: Notes,
    ) -> Self {
        let outcomes = || candidates.iter().map(|(_, outcome)| outcome.as_ref());
        let measured = outcomes()
            .enumerate()
            .find_map(|(at, outcome)| Some((at, outcome.ok()?)));
        let (baseline, first) = measured.expect("a candidate was measured");
        let level = 1.0 - RISK / (outcomes().flatten().count() - 1).max(1) as f64;
        let column = |(at, (measure, base)): (usize, &(Measure, _))| {
            let entry = |candidate: &Measured| {
                let own = &candidate.estimates[at].1;
                (
                    own.value,
                    paired::difference(own, base, &first.clusters, level),
                )
            };
            (
                *measure,
                outcomes().map(|outcome| outcome.ok().map(entry)).collect(),
            )
        };
        let reasons = outcomes()
            .enumerate()
            .filter_map(|(at, outcome)| Some((at, outcome.err()?.to_string())));
        let mut findings = Self {
            names: candidates.iter().map(|&(name, _)| name.into()).collect(),
            columns: first.estimates.iter().enumerate().map(column).collect(),
            baseline,
            ruled_out: reasons.collect(),
            loss,
            winner: None,
            notes,
        };
        findings.winner = findings.winner();
        findings
    }

    fn winner(&self) -> Option<(usize, Measure)> {
        // Log loss is less noisy, but must not override fair evidence that the rule's loss is
        // higher.
        let loses_no_more = |candidate: usize| {
            let difference = self.difference(candidate, self.loss);
            difference.is_some_and(|difference| {
                difference.estimate() <= (difference.upper() - difference.estimate()) / 2.0
            })
        };
        let lowest = self.measurably_lowest(self.loss, &|_| true);
        lowest.or_else(|| self.measurably_lowest(Measure::LogLoss, &loses_no_more))
    }

    /// The lowest of the eligible candidates that are significantly below the baseline.
    fn measurably_lowest(
        &self,
        measure: Measure,
        is_eligible: &dyn Fn(usize) -> bool,
    ) -> Option<(usize, Measure)> {
        // Rounding alone must not win.
        let (mut lowest, mut winner) = (-1e-12 * self.value(self.baseline, measure)?, None);
        for candidate in (1..self.names.len()).filter(|&candidate| is_eligible(candidate)) {
            let Some(difference) = self.difference(candidate, measure) else {
                continue;
            };
            if difference.upper() < 0.0 && difference.estimate() < lowest {
                (lowest, winner) = (difference.estimate(), Some((candidate, measure)));
            }
        }
        winner
    }

    pub(super) fn chosen(&self) -> usize {
        self.winner
            .map_or(self.baseline, |(candidate, _)| candidate)
    }

    pub(super) fn value(&self, candidate: usize, measure: Measure) -> Option<f64> {
        self.entry(candidate, measure).map(|entry| entry.0)
    }

    pub(super) fn difference(&self, candidate: usize, measure: Measure) -> Option<Interval> {
        self.entry(candidate, measure).map(|entry| entry.1)
    }

    fn entry(&self, candidate: usize, measure: Measure) -> Option<TableEntry> {
        let (_, entries) = self.columns.iter().find(|column| column.0 == measure)?;
        *entries.get(candidate)?
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = |measure| match measure {
            Measure::AveragePrecision => "average precision",
            Measure::LogLoss => "log loss",
            Measure::Cost => "cost",
            Measure::FalsePositiveRate => "false-positive rate",
            Measure::MissRate => "miss rate",
        };
        let decimals = f.precision().unwrap_or(4).min(17);
        let mut rows = vec![vec![String::new()]];
        rows.extend(self.names.iter().map(|name| vec![name.clone()]));
        for (measure, entries) in &self.columns {
            rows[0].extend([title(*measure).into(), "difference (95%)".into()]);
            for (at, entry) in entries.iter().enumerate() {
                let Some((value, difference)) = entry else {
                    rows[at + 1].extend(["-".into(), String::new()]);
                    continue;
                };
                let sign = if difference.estimate() < 0.0 { "" } else { "+" };
                let [value, estimate, margin] = [
                    *value,
                    difference.estimate(),
                    difference.upper() - difference.estimate(),
                ]
                .map(|number| format!("{number:.decimals$}"));
                let difference = if at == self.baseline {
                    String::new()
                } else {
                    format!("{sign}{estimate} ± {margin}")
                };
                rows[at + 1].extend([value, difference]);
            }
        }
        table::write(f, &rows)?;
        for (candidate, reason) in &self.ruled_out {
            let name = table::printable(&self.names[*candidate]);
            write!(f, "\nruled out: {name}, as {reason}")?;
        }
        let chosen = table::printable(&self.names[self.chosen()]);
        write!(f, "{}\nchosen: {chosen}, ", self.notes)?;
        match self.winner {
            Some((_, measure)) => write!(f, "which is measurably better in {}", title(measure)),
            None => write!(
                f,
                "as no other is measurably better in {}",
                title(self.loss)
            ),
        }
    }
}
