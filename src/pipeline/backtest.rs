//! The backtest of a guarantee, on held-out rows in order of time.

use std::fmt;

use super::pooled::Pooled;
use crate::base::table;
use crate::metrics::{BinaryCounts, Guarantee};
use crate::policy::GroupIds;
use crate::validation::Structure;

/// The held-out rows are divided into this many spans of time. The first is not tested.
const SPANS: u32 = 5;

/// The outcome in one span of time, at the threshold that the held-out rows before it would have set.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Span {
    first: i64,
    last: i64,
    counts: BinaryCounts,
}

/// Leaves out a span that has too few rows before it to set a threshold. Empty without times.
pub(super) fn run(
    pooled: &Pooled,
    structure: Option<&Structure>,
    positive: usize,
    guarantee: Guarantee,
) -> Vec<Span> {
    let Some(structure @ Structure::Times(times)) = structure else {
        return Vec::new();
    };
    let periods = structure.units(&pooled.rows);
    let count = periods.iter().max().map_or(1, |last| last + 1);
    let test = |span: u32| {
        let rows = |spans: std::ops::Range<u32>| {
            let is_within = |&at: &usize| spans.contains(&(periods[at] * SPANS / count));
            Some(Vec::from_iter((0..periods.len()).filter(is_within)))
                .filter(|rows| !rows.is_empty())
        };
        let (before, own) = (
            pooled.select(&rows(0..span)?),
            pooled.select(&rows(span..span + 1)?),
        );
        let units = GroupIds::of(structure, &before.rows);
        let threshold = before
            .distinct(positive)
            .guaranteed(guarantee, Some(&units))
            .ok()?;
        let (scored, times) = (own.binary(positive), own.rows.iter().map(|&row| times[row]));
        let counts = BinaryCounts::from_decisions(
            scored.labels(),
            &threshold.decide(&scored.scores).ok()?,
            &true,
        );
        Some(Span {
            first: times.clone().min()?,
            last: times.max()?,
            counts: counts.ok()?,
        })
    };
    (1..SPANS).filter_map(test).collect()
}

/// Begins with a newline, unless there is no span.
pub(super) fn write(f: &mut fmt::Formatter<'_>, spans: &[Span]) -> fmt::Result {
    if spans.is_empty() {
        return Ok(());
    }
    let headings = [
        "time",
        "positives",
        "recall",
        "precision",
        "false-positive rate",
    ];
    let mut rows = vec![headings.map(String::from).to_vec()];
    for Span {
        first,
        last,
        counts,
    } in spans
    {
        let rates = [
            counts.recall(),
            counts.precision(),
            counts.false_positive_rate(),
        ];
        let mut row = vec![
            format!("{first} to {last}"),
            format!("{:.0}", counts.positives()),
        ];
        row.extend(rates.map(|rate| rate.map_or("-".into(), |rate| table::number(f, rate))));
        rows.push(row);
    }
    writeln!(
        f,
        "\nbacktest, with each threshold set on the held-out rows before:"
    )?;
    table::write(f, &rows)
}
