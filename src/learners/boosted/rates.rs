//! Target encoding: a category with too many levels is binned by each level's rate of a class.
//!
//! A row must not see its own label in its level's rate. So the rows are assigned to folds, and a
//! training row gets the out-of-fold rate. The rate is the observed weight over the expected, which
//! is exactly 1 for a level that the other folds lack. An id is then a constant column.

use super::cases::{Cases, WORKSPACE};
use super::feature::Levels;
use crate::Result;
use crate::base::weights::WeightKind;
use crate::base::{memory, seed};

const FOLDS: usize = 5;
/// The pseudo-count added to both the observed and the expected weight.
const PRIOR: f64 = 2.0;

/// The bins for each doubling of the rate. Finer ones would tell which fold a row is in, and so
/// what the fold's own labels are.
const BINS_PER_DOUBLING: f64 = 2.0;
/// The bin of a rate of 1.
const NEUTRAL: u8 = 32;

/// The weight in each fold.
type FoldWeights = [f64; FOLDS];

/// For each output whose rates vary: the bins of the levels, and those of the training rows.
/// `levels` has each row's position among the `codes`, or the next for a missing value.
pub(super) fn bin_levels(
    cases: &Cases<'_>,
    (codes, levels): (&[f64], &[u32]),
    one_row: f64,
    seed: u64,
) -> Result<Vec<(Levels, Vec<u8>)>> {
    let unit = |&row: &usize| cases.units.map_or(row, |units| units[row]);
    let fold = |row| (seed::derive(seed, &[unit(row)]) % FOLDS as u64) as u8;
    let folds = memory::collect(WORKSPACE, cases.rows.iter().map(fold))?;
    let tally = |counts: &dyn Fn(usize) -> bool| {
        let mut sums = memory::filled(WORKSPACE, codes.len() + 1, [0.0; FOLDS])?;
        for (at, (_, weight)) in cases
            .labels()
            .enumerate()
            .filter(|(_, label)| counts(label.0))
        {
            let (sums, weight) = (&mut sums[levels[at] as usize], weight / one_row);
            // The cases of a counted row are separate, and so are shared among the folds.
            let cases = match cases.weights.kind() {
                WeightKind::Counts => weight.floor().clamp(1.0, FOLDS as f64) as usize,
                WeightKind::Sampled => 1,
            };
            for fold in (usize::from(folds[at])..).take(cases) {
                sums[fold % FOLDS] += weight / cases as f64;
            }
        }
        Ok::<_, crate::Error>(sums)
    };
    let (all, masses) = (tally(&|_| true)?, cases.masses());
    let classes = match masses[..] {
        [first, second] => usize::from(second <= first)..usize::from(second <= first) + 1,
        _ => 0..masses.len(),
    };
    let mut found = Vec::new();
    for class in classes {
        let observed = tally(&|other| other == class)?;
        let without = |sums: &FoldWeights, fold: usize| -> f64 {
            (0..FOLDS)
                .filter(|&other| other != fold)
                .map(|other| sums[other])
                .sum()
        };
        let total =
            |sums: &[FoldWeights], fold| sums.iter().map(|sums| without(sums, fold)).sum::<f64>();
        // The last leaves no fold out.
        let shares: [f64; FOLDS + 1] = std::array::from_fn(|fold| {
            total(&observed, fold) / total(&all, fold).max(f64::MIN_POSITIVE)
        });
        let bin_without = |level: usize, fold: usize| {
            let expected = shares[fold] * without(&all[level], fold);
            let rate = (without(&observed[level], fold) + PRIOR) / (expected + PRIOR);
            let neutral = f64::from(NEUTRAL);
            (neutral + libm::log2(rate) * BINS_PER_DOUBLING)
                .round()
                .clamp(1.0, 2.0 * neutral) as u8
        };
        let of_row = |(&level, &fold): (&u32, &u8)| bin_without(level as usize, fold.into());
        let trained = memory::collect(WORKSPACE, levels.iter().zip(&folds).map(of_row))?;
        if trained.iter().all(|&bin| bin == trained[0]) {
            continue;
        }
        let (bin, other) = (|level| bin_without(level, FOLDS), NEUTRAL);
        let differing = (0..codes.len()).map(|level| (codes[level], bin(level)));
        let (kept, kept_bins) = differing.filter(|level| level.1 != other).unzip();
        let served = Levels {
            codes: kept,
            bins: kept_bins,
            missing: bin(codes.len()),
            other,
            is_ordered: true,
        };
        found.push((served, trained));
    }
    Ok(found)
}
