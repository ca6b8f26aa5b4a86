//! Chooses the features and their bins from the training rows.

use std::collections::HashMap;

use super::cases::{Cases, WORKSPACE};
use super::cuts::{MOST_CUTS, between, cuts};
use super::feature::{Bins, Feature, FeatureSet, Levels, MISSING};
use super::rates;
use crate::Result;
use crate::base::seed::Stream;
use crate::base::{memory, order, parallel};
use crate::learners::folds;

/// The most levels that get a bin each. Two more bins are for missing values and unseen levels.
const MOST_LEVELS: usize = 254;
/// The number of rows sampled to place the cuts.
const SAMPLE: usize = 50_000;

/// The features of the training rows.
pub(super) struct Binning {
    pub(super) layout: FeatureSet,
    /// The features whose training rows get out-of-fold bins, with those bins.
    pub(super) overrides: Vec<(usize, Vec<u8>)>,
}

impl Binning {
    /// `one_row` is the weight of [one row](Cases::one_row).
    pub(super) fn new(cases: &Cases<'_>, one_row: f64, seed: u64) -> Result<Self> {
        let found = match cases.x.is_sparse() {
            true => of_sparse(cases),
            false => of_dense(cases, one_row, seed)?,
        };
        let (mut features, mut overrides) = (Vec::new(), Vec::new());
        for (feature, trained) in found {
            overrides.extend(trained.map(|bins| (features.len(), bins)));
            features.push(feature);
        }
        Ok(Self {
            layout: FeatureSet::new(features),
            overrides,
        })
    }
}

type Found = (Feature, Option<Vec<u8>>);

fn of_dense(cases: &Cases<'_>, one_row: f64, seed: u64) -> Result<Vec<Found>> {
    let sample = sample(cases, seed);
    let per_task = parallel::rows_per_chunk(8 * sample.len());
    let all = parallel::try_map_ranges(cases.x.ncols(), per_task, |columns| {
        columns
            .map(|column| of_column(cases, &sample, column))
            .collect::<Result<Vec<_>>>()
    })?;
    let all = Vec::from_iter(all.into_iter().flatten());

    let has_many = |column: &ColumnBinning| matches!(column, ColumnBinning::ManyLevels);
    let originals = (cases.units.is_none() && cases.counts().is_none() && all.iter().any(has_many))
        .then(|| folds::originals(cases.x, cases.codes, cases.rows));
    let cases = &Cases {
        units: cases.units.or(originals.as_deref()),
        ..*cases
    };
    let mut found = Vec::new();
    for (column, kind) in all.into_iter().enumerate() {
        match kind {
            ColumnBinning::Constant => {}
            ColumnBinning::Binned(bins) => found.push((Feature { column, bins }, None)),
            ColumnBinning::ManyLevels => {
                let (codes, levels) = levels(cases, column)?;
                for (levels, trained) in rates::bin_levels(cases, (&codes, &levels), one_row, seed)?
                {
                    found.push((
                        Feature {
                            column,
                            bins: Bins::Levels(levels),
                        },
                        Some(trained),
                    ));
                }
            }
        }
    }
    Ok(found)
}

/// What a dense column turns out to be, before any label is read.
enum ColumnBinning {
    Constant,
    Binned(Bins),
    ManyLevels,
}

fn of_column(cases: &Cases<'_>, sample: &[usize], column: usize) -> Result<ColumnBinning> {
    if cases.categorical.binary_search(&column).is_err() {
        let mut cells = memory::filled(WORKSPACE, sample.len(), 0.0)?;
        cases.x.copy(column, sample, &mut cells);
        cells.retain(|cell| !cell.is_nan());
        let is_partly_missing = !cells.is_empty() && cells.len() < sample.len();
        return Ok(match cuts(&mut cells, MOST_CUTS, cases.x.precision()) {
            cuts if cuts.is_empty() && !is_partly_missing => ColumnBinning::Constant,
            cuts => ColumnBinning::Binned(Bins::Numbers(cuts)),
        });
    }
    let (codes, _) = levels(cases, column)?;
    if codes.len() > MOST_LEVELS {
        return Ok(ColumnBinning::ManyLevels);
    }
    Ok(ColumnBinning::Binned(Bins::Levels(Levels {
        bins: (1..=codes.len() as u8).collect(),
        missing: MISSING,
        other: codes.len() as u8 + 1,
        codes,
        is_ordered: false,
    })))
}

/// About [`SAMPLE`] rows at random, and all of a class that would have few among them.
fn sample(cases: &Cases<'_>, seed: u64) -> Vec<usize> {
    let mut sizes = vec![0_usize; cases.classes];
    cases.labels().for_each(|(class, _)| sizes[class] += 1);
    let (common, least) = (
        SAMPLE as f64 / cases.rows.len() as f64,
        (SAMPLE / 20 / cases.classes) as f64,
    );
    let chances = Vec::from_iter(sizes.iter().map(|&size| common.max(least / size as f64)));
    let mut stream = Stream::new(seed, &[]);
    let is_drawn = |&row: &usize| stream.unit() < chances[cases.codes[row] as usize];
    cases.rows.iter().copied().filter(is_drawn).collect()
}

/// A column's distinct codes, ascending, and each row's position among them. A missing value gets
/// the position after the last code.
fn levels(cases: &Cases<'_>, column: usize) -> Result<(Vec<f64>, Vec<u32>)> {
    const UNSET: u32 = u32::MAX;
    let (mut codes, mut levels) = (
        Vec::new(),
        memory::with_capacity(WORKSPACE, cases.rows.len())?,
    );
    // Most codes are small whole numbers, which need no hashing.
    let (mut small, mut others, mut cells) = ([UNSET; 1024], HashMap::new(), [0.0; 1024]);
    for rows in cases.rows.chunks(cells.len()) {
        cases.x.copy(column, rows, &mut cells);
        for &cell in &cells[..rows.len()] {
            let level = match small.get_mut(cell as usize) {
                _ if cell.is_nan() => &mut { UNSET },
                Some(level) if cell == cell as usize as f64 => level,
                _ => others.entry(cell.to_bits()).or_insert(UNSET),
            };
            if *level == UNSET && !cell.is_nan() {
                *level = codes.len() as u32;
                codes.push((cell, *level));
            }
            levels.push(*level);
        }
    }
    order::by_key(&mut codes, |code| order::float_key(code.0));
    let mut sorted = vec![0; codes.len()];
    (codes.iter().zip(0..)).for_each(|(code, at)| sorted[code.1 as usize] = at);
    for level in &mut levels {
        *level = sorted
            .get(*level as usize)
            .map_or(codes.len() as u32, |&at| at);
    }
    Ok((codes.into_iter().map(|code| code.0).collect(), levels))
}

/// A feature for each column with enough values. It has few bins, so that a histogram is smaller
/// than the rows.
fn of_sparse(cases: &Cases<'_>) -> Vec<Found> {
    const LEAST_VALUES: usize = 3;
    const VALUES_PER_CUT: usize = 16;
    let mut stored = Vec::new();
    for &row in cases.rows {
        cases
            .x
            .each_stored(row, &mut |column, cell| stored.push((column, cell)));
    }
    order::by_key(&mut stored, |cell| cell.0 as u64);
    let feature = |stored: &[(usize, f64)]| {
        let mut cells = Vec::from_iter(
            stored
                .iter()
                .map(|cell| cell.1)
                .filter(|cell| !cell.is_nan()),
        );
        let most = (cells.len() / VALUES_PER_CUT).min(MOST_CUTS - 2);
        let mut cuts = cuts(&mut cells, most, cases.x.precision());
        if stored.len() < cases.rows.len() {
            // Zero gets a bin of its own.
            let (below, above) = cells.split_at(cells.partition_point(|&cell| cell < 0.0));
            cuts.retain(|cut| {
                below.last().is_some_and(|last| cut < last)
                    || above.first().is_some_and(|first| cut >= first)
            });
            cuts.extend(below.last().map(|&last| between(last, 0.0)));
            cuts.extend(above.first().map(|&first| between(0.0, first)));
            order::by_key(&mut cuts, |&cut| order::float_key(cut));
        }
        (
            Feature {
                column: stored[0].0,
                bins: Bins::Numbers(cuts),
            },
            None,
        )
    };
    let columns = stored.chunk_by(|a, b| a.0 == b.0);
    columns
        .filter(|stored| stored.len() >= LEAST_VALUES)
        .map(feature)
        .collect()
}
