//! The result of a comparison.

use std::fmt;

use super::measure::{Measure, Measured};
use super::paired;
use crate::Interval;
use crate::base::table;
use crate::pipeline::Rule;

/// The chance that any candidate's interval for one measure misses.
const RISK: f64 = 0.05;

/// What [`compare`](super::compare) found. Printing it gives a table.
///
/// Each candidate is measured on the pooled held-out rows, with its probabilities calibrated on
/// other rows or corrected, as it would be served. Its difference from the first has a paired
/// interval: the wider of a normal one over rows and Student's over splits. The intervals share a
/// risk of 5% among the candidates, so trying more does not make a false winner more likely. They
/// are approximate, the more so with few rare rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    names: Vec<String>,
    /// For each measure, each candidate's value and its difference from the first.
    columns: Vec<(Measure, Vec<(f64, Interval)>)>,
    decided_by: Measure,
    chosen: usize,
}

impl Comparison {
    /// There is at least one candidate.
    pub(super) fn new(candidates: &[Measured], rule: Rule) -> Self {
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
        let (decided_by, sign) = match rule {
            Rule::Costs(_) => (Measure::Cost, -1.0),
            Rule::Guarantee(_) => (Measure::AveragePrecision, 1.0),
        };
        let mut comparison = Self {
            names: candidates
                .iter()
                .map(|candidate| candidate.name.clone())
                .collect(),
            columns: columns.collect(),
            decided_by,
            chosen: 0,
        };
        // Rounding alone must not win.
        let mut best = 1e-12 * comparison.value(0, decided_by).unwrap_or(0.0);
        for candidate in 1..candidates.len() {
            if let Some(gap) = comparison.difference(candidate, decided_by)
                && !gap.contains(0.0)
                && sign * gap.estimate() > best
            {
                (comparison.chosen, best) = (candidate, sign * gap.estimate());
            }
        }
        comparison
    }

    /// The position of the candidate to use: the best of those that are measurably better than the
    /// first, or else 0.
    pub fn chosen(&self) -> usize {
        self.chosen
    }

    /// The candidates' names, in the order given.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A candidate's value. `None` past the last candidate, and for the cost of a guarantee.
    pub fn value(&self, candidate: usize, measure: Measure) -> Option<f64> {
        self.cell(candidate, measure).map(|cell| cell.0)
    }

    /// A candidate's [value](Self::value) minus that of the first, with its interval.
    pub fn difference(&self, candidate: usize, measure: Measure) -> Option<Interval> {
        self.cell(candidate, measure).map(|cell| cell.1)
    }

    fn cell(&self, candidate: usize, measure: Measure) -> Option<(f64, Interval)> {
        let (_, cells) = self.columns.iter().find(|column| column.0 == measure)?;
        cells.get(candidate).copied()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = |measure| match measure {
            Measure::AveragePrecision => "average precision",
            Measure::LogLoss => "log loss",
            Measure::Cost => "cost",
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
        let (name, measure) = (&self.names[self.chosen], title(self.decided_by));
        match self.chosen {
            0 => write!(
                f,
                "\nchosen: {name}, as no other is measurably better in {measure}"
            ),
            _ => write!(
                f,
                "\nchosen: {name}, which is measurably better in {measure}"
            ),
        }
    }
}
