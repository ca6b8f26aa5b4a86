//! What a comparison found, and how it chooses.

use std::fmt;

use super::measure::{Measure, Measured};
use super::paired;
use crate::Interval;
use crate::base::table;
use crate::pipeline::notes::Notes;

/// The chance that any candidate's interval for one measure misses.
const RISK: f64 = 0.05;

/// The measures of all candidates, and the choice among them.
#[derive(Debug, Clone)]
pub(super) struct Findings {
    pub(super) names: Vec<String>,
    /// For each measure, each candidate's value and its difference from the first.
    columns: Vec<(Measure, Vec<(f64, Interval)>)>,
    /// What the rule loses.
    loss: Measure,
    /// The candidate to use if it is not the first, and the measure that decided so.
    winner: Option<(usize, Measure)>,
    notes: Notes,
}

impl Findings {
    /// There is at least one candidate.
    pub(super) fn new(candidates: &[Measured], loss: Measure, notes: Notes) -> Self {
        let first = &candidates[0];
        let level = 1.0 - RISK / (candidates.len() - 1).max(1) as f64;
        let columns = first
            .estimates
            .iter()
            .enumerate()
            .map(|(at, (measure, base))| {
                let own = candidates
                    .iter()
                    .map(|candidate| &candidate.estimates[at].1);
                let cells = own.map(|own| {
                    (
                        own.value,
                        paired::difference(own, base, &first.clusters, level),
                    )
                });
                (*measure, cells.collect())
            });
        let mut findings = Self {
            names: candidates
                .iter()
                .map(|candidate| candidate.name.clone())
                .collect(),
            columns: columns.collect(),
            loss,
            winner: None,
            notes,
        };
        findings.winner = findings.winner();
        findings
    }

    fn winner(&self) -> Option<(usize, Measure)> {
        // Log loss is the less noisy, but must not outvote a fair sign that the rule loses more.
        let loses_no_more = |candidate: usize| {
            let gap = self.difference(candidate, self.loss);
            gap.is_some_and(|gap| gap.estimate() <= (gap.upper() - gap.estimate()) / 2.0)
        };
        let lowest = self.measurably_lowest(self.loss, &|_| true);
        lowest.or_else(|| self.measurably_lowest(Measure::LogLoss, &loses_no_more))
    }

    /// The lowest of the eligible candidates that are measurably below the first.
    fn measurably_lowest(
        &self,
        measure: Measure,
        is_eligible: &dyn Fn(usize) -> bool,
    ) -> Option<(usize, Measure)> {
        // Rounding alone must not win.
        let (mut lowest, mut winner) = (-1e-12 * self.value(0, measure)?, None);
        for candidate in (1..self.names.len()).filter(|&candidate| is_eligible(candidate)) {
            let gap = self.difference(candidate, measure)?;
            if gap.upper() < 0.0 && gap.estimate() < lowest {
                (lowest, winner) = (gap.estimate(), Some((candidate, measure)));
            }
        }
        winner
    }

    pub(super) fn chosen(&self) -> usize {
        self.winner.map_or(0, |(candidate, _)| candidate)
    }

    pub(super) fn value(&self, candidate: usize, measure: Measure) -> Option<f64> {
        self.cell(candidate, measure).map(|cell| cell.0)
    }

    pub(super) fn difference(&self, candidate: usize, measure: Measure) -> Option<Interval> {
        self.cell(candidate, measure).map(|cell| cell.1)
    }

    fn cell(&self, candidate: usize, measure: Measure) -> Option<(f64, Interval)> {
        let (_, cells) = self.columns.iter().find(|column| column.0 == measure)?;
        cells.get(candidate).copied()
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
        for (measure, cells) in &self.columns {
            rows[0].extend([title(*measure).into(), "difference (95%)".into()]);
            for (at, (value, gap)) in cells.iter().enumerate() {
                let sign = if gap.estimate() < 0.0 { "" } else { "+" };
                let [value, estimate, reach] =
                    [*value, gap.estimate(), gap.upper() - gap.estimate()]
                        .map(|number| format!("{number:.decimals$}"));
                let gap = if at == 0 {
                    String::new()
                } else {
                    format!("{sign}{estimate} ± {reach}")
                };
                rows[at + 1].extend([value, gap]);
            }
        }
        table::write(f, &rows)?;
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
