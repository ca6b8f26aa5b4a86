//! The saved form of a monitor, in which rows are whole numbers of a unit.

use std::sync::Arc;

use super::alarm::LONGEST_SPAN;
use super::reference::{BinCounts, MAX_BINS, Reference};
use super::sketch::{Knot, MAX_STEPS, RocSketch};
use super::stream::{self, ServedRows};
use crate::base::float::{Precision, power_of_two_below};
use crate::base::input;
use crate::base::stored::{Exact, check_classes, versioned};
use crate::data::Profile;
use crate::{Error, Label, Result};

versioned! {
    #[versions(1..=2)]
    pub(super) struct Monitor<L> {
        classes: Vec<L>,
        positive: usize,
        cuts: Vec<Exact>,
        /// The negative and the positive rows of each bin.
        reference: [Vec<u64>; 2],
        /// A score, with the negative and positive rows above it and then at or above it.
        knots: Vec<(Exact, [u64; 4])>,
        single_precision: bool,
        window: u64,
        open: Vec<u64>,
        blocks: Vec<Vec<u64>>,
        looks: u64,
        drifted: bool,
        /// The rows that 1 stands for in `reference` and `knots`, negative and positive.
        #[versions(2..)]
        units: [Exact; 2],
        #[versions(2..)]
        mix: [Exact; 2],
        #[versions(2..)]
        fallback: Exact,
        #[versions(2..)]
        of_fitted: bool,
        /// The name, whether it is a category, its range, its usual shares and its served counts.
        #[versions(2..)]
        columns: Vec<StoredProfile>,
    }
}

type StoredProfile = (String, bool, [Exact; 2], [Exact; 2], [Exact; 3]);

impl<L: Label> From<super::Monitor<L>> for Monitor<L> {
    fn from(monitor: super::Monitor<L>) -> Self {
        let (stream, reference) = (&monitor.stream, &monitor.stream.reference);
        let in_units = |counts: &BinCounts, unit: f64| {
            let bins = counts[..reference.bins()].iter();
            bins.map(|rows| (rows / unit) as u64).collect()
        };
        let (whole, units) = (|counts: &BinCounts| in_units(counts, 1.0), reference.units);
        let knot = |knot: &Knot| {
            let rows = [knot.above, knot.at_or_above];
            let count = |at: usize| (rows[at / 2][at % 2] / units[at % 2]) as u64;
            (Exact(knot.score), std::array::from_fn(count))
        };
        let column = |of: &Profile| {
            (
                of.name.clone(),
                of.is_category,
                of.range.map(Exact),
                of.usual.map(Exact),
                of.served.map(Exact),
            )
        };
        Self {
            version: 2,
            positive: monitor.positive,
            cuts: reference.edges.iter().copied().map(Exact).collect(),
            reference: [0, 1].map(|class| in_units(&reference.counts[class], units[class])),
            knots: reference.sketch.knots.iter().map(knot).collect(),
            single_precision: reference.sketch.precision == Precision::Single,
            window: stream.window,
            open: whole(&stream.open),
            blocks: stream.blocks.iter().map(whole).collect(),
            looks: stream.looks,
            drifted: stream.drifted,
            units: Some(units.map(Exact)),
            mix: Some(reference.class_masses.map(Exact)),
            fallback: Some(Exact(reference.fallback)),
            of_fitted: Some(monitor.of_fitted),
            columns: Some(monitor.columns.iter().map(column).collect()),
            classes: monitor.classes,
        }
    }
}

impl<L: Label> TryFrom<Monitor<L>> for super::Monitor<L> {
    type Error = Error;

    fn try_from(stored: Monitor<L>) -> Result<Self> {
        check_classes(&stored.classes)?;
        require("classes", stored.classes.len() == 2, "two classes")?;
        require("positive", stored.positive < 2, "0 or 1")?;
        let reference = reference(&stored)?;
        let bins = reference.bins();
        let has_rows = |block: &Vec<u64>| block.iter().any(|&rows| rows > 0);
        let most = stored.looks.min(LONGEST_SPAN as u64);
        let fit = stored.blocks.len() as u64 <= most && stored.blocks.iter().all(has_rows);
        require(
            "blocks",
            fit,
            "at most 32, one for each look, all with rows",
        )?;
        let blocks = stored
            .blocks
            .iter()
            .map(|rows| counts("blocks", rows, bins));
        // Version 1 has no longest window, and its length costs nothing.
        require(
            "window",
            stored.window >= stream::SHORTEST_WINDOW,
            "160 or more",
        )?;
        let stream = ServedRows {
            reference: Arc::new(reference),
            window: stored.window,
            open: counts("open", &stored.open, bins)?,
            blocks: blocks.collect::<Result<_>>()?,
            looks: stored.looks,
            drifted: stored.drifted,
        };
        let profile = |(name, is_category, range, usual, served): StoredProfile| {
            let (usual, served) = (usual.map(|share| share.0), served.map(|rows| rows.0));
            let fit = usual.iter().all(|share| (0.0..=1.0).contains(share))
                && served.iter().all(|rows| (0.0..=1e30).contains(rows));
            require("columns", fit, "shares and numbers of rows")?;
            Ok(Profile {
                name,
                is_category,
                range: range.map(|end| end.0),
                usual,
                served,
            })
        };
        Ok(Self {
            columns: stored
                .columns
                .into_iter()
                .flatten()
                .map(profile)
                .collect::<Result<_>>()?,
            classes: stored.classes,
            positive: stored.positive,
            stream,
            of_fitted: stored.of_fitted.unwrap_or(false),
        })
    }
}

fn reference<L>(stored: &Monitor<L>) -> Result<Reference> {
    let pair = |pair: [Exact; 2]| pair.map(|Exact(value)| value);
    let units = stored.units.map_or([1.0; 2], pair);
    let is_unit = |&unit: &f64| (1e-22..=1.0).contains(&unit) && power_of_two_below(unit) == unit;
    require(
        "units",
        units.iter().all(is_unit),
        "powers of two from 1e-22 to 1",
    )?;
    let sketch = sketch(&stored.knots, units, stored.single_precision)?;
    let cuts = Vec::from_iter(stored.cuts.iter().map(|&Exact(cut)| cut));
    let rows = &stored.reference;
    let bins = cuts.len() + 1;
    let fit = (3..=MAX_BINS).contains(&bins) && are_rising_probabilities(cuts.iter().copied());
    require("cuts", fit, "2 to 5 rising probabilities")?;
    let [negatives, positives] = rows.each_ref().map(|rows| counts("reference", rows, bins));
    let counts = [
        negatives?.map(|n| n * units[0]),
        positives?.map(|n| n * units[1]),
    ];
    let sizes = counts.map(|counts| counts.iter().sum());
    let mut reference = Reference::new(cuts, counts, units, stored.mix.map_or(sizes, pair), sketch);
    let fit = (0..bins).all(|bin| rows[0][bin] > 0 || rows[1][bin] > 0);
    require(
        "reference",
        fit && !reference.sizes().contains(&0.0),
        "rows in every bin and class",
    )?;
    let all = reference.sketch.knots.last().map(|knot| knot.at_or_above);
    require(
        "knots",
        all == Some(reference.sizes()),
        "a last one with all rows of the reference",
    )?;
    let fit = reference
        .class_masses
        .iter()
        .all(|mass| (1e-10..=1e21).contains(mass));
    require("mix", fit, "two masses from 1e-10 to 1e21")?;
    if let Some(Exact(share)) = stored.fallback {
        reference.fallback = input::unit_open("fallback", share)?;
    }
    Ok(reference)
}

fn sketch(knots: &[(Exact, [u64; 4])], units: [f64; 2], is_single: bool) -> Result<RocSketch> {
    let never_falls = |class: usize| {
        let rows = knots
            .iter()
            .flat_map(|(_, rows)| [rows[class], rows[class + 2]]);
        rows.is_sorted()
    };
    let scores = knots.iter().rev().map(|&(Exact(score), _)| score);
    let fit =
        knots.len() <= MAX_STEPS + 2 && are_rising_probabilities(scores) && (0..2).all(never_falls);
    require(
        "knots",
        fit,
        "at most 66 falling probabilities with rising counts",
    )?;
    let knot = |&(Exact(score), rows): &(Exact, [u64; 4])| {
        let [a, b, c, d] = std::array::from_fn(|at| rows[at] as f64 * units[at % 2]);
        Knot {
            score,
            above: [a, b],
            at_or_above: [c, d],
        }
    };
    Ok(RocSketch {
        knots: knots.iter().map(knot).collect(),
        precision: if is_single {
            Precision::Single
        } else {
            Precision::Double
        },
    })
}

fn counts(argument: &'static str, rows: &[u64], bins: usize) -> Result<BinCounts> {
    require(argument, rows.len() == bins, "a count for each bin")?;
    Ok(std::array::from_fn(|bin| {
        rows.get(bin).map_or(0.0, |&n| n as f64)
    }))
}

/// Equal neighbours pass, since a parser that rounds can make them so.
fn are_rising_probabilities(mut values: impl Iterator<Item = f64> + Clone) -> bool {
    values.clone().is_sorted() && values.all(|value| (0.0..=1.0).contains(&value))
}

fn require(argument: &'static str, holds: bool, expected: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::parameter(
            argument,
            format_args!("not valid"),
            expected,
        ))
    }
}
