//! Splits that respect groups or time, of the rows that still take part.

use crate::base::seed::Stream;
use crate::base::weights;
use crate::validation::{Split, StratifiedKFold, Structure, TimeSplit};
use crate::{Error, Result};

/// Up to `most` folds of `rows`, whose classes are among `codes`.
pub(super) fn folds(
    structure: &Structure,
    (rows, codes): (&[usize], &[u32]),
    most: usize,
    seed: u64,
) -> Result<Vec<Split>> {
    let mut units = structure.units(rows);
    let splits = match structure {
        Structure::Groups(_) => {
            let codes = Vec::from_iter(rows.iter().map(|&row| codes[row]));
            // Groups that alone hold a class are never tested, which can leave too few for more
            // folds.
            let split = |folds| {
                StratifiedKFold::new()
                    .folds(folds)
                    .train_on_singletons(true)
                    .split_groups(&codes, &units, seed)
            };
            (3..=most)
                .rev()
                .find_map(|folds| split(folds).ok())
                .map_or_else(|| split(2), Ok)?
        }
        Structure::Times(times) => {
            units.sort_unstable();
            units.dedup();
            let times = Vec::from_iter(rows.iter().map(|&row| times[row]));
            TimeSplit::new()
                .folds((units.len() - 1).clamp(1, most))
                .split(&times)?
        }
    };
    splits.iter().map(|split| of_input(split, rows)).collect()
}

/// The split that a guarantee is set on: the latest third, or else a random third of the groups.
/// Half of the groups are held out if the effective sample size of a third, in `classes`, would be
/// under three times the rows `needed`.
pub(super) fn holdout(
    structure: &Structure,
    (rows, codes): (&[usize], &[u32]),
    (classes, needed): (&[usize], usize),
    seed: u64,
) -> Result<Split> {
    let groups = match structure {
        Structure::Groups(groups) => groups,
        Structure::Times(times) => {
            let times = Vec::from_iter(rows.iter().map(|&row| times[row]));
            return of_input(
                &TimeSplit::new()
                    .folds(1)
                    .test_share(1.0 / 3.0)
                    .split(&times)?[0],
                rows,
            );
        }
    };
    let mut sizes = vec![
        None;
        rows.iter()
            .map(|&row| groups[row] as usize + 1)
            .max()
            .unwrap_or(0)
    ];
    for &row in rows {
        *sizes[groups[row] as usize].get_or_insert(0.0) +=
            f64::from(classes.contains(&(codes[row] as usize)));
    }
    let effective_size = weights::effective_size(sizes.iter().flatten().copied());
    let share = if effective_size / 3.0 < 3.0 * needed as f64 {
        0.5
    } else {
        1.0 / 3.0
    };
    // Unlike a balanced split, this gives every group the same chance, as a guarantee assumes.
    let (mut stream, mut is_tested) = (Stream::new(seed, &[]), vec![false; sizes.len()]);
    for has_class in [true, false] {
        let is_alike = |&group: &usize| sizes[group].is_some_and(|size| (size > 0.0) == has_class);
        let mut alike = Vec::from_iter((0..sizes.len()).filter(is_alike));
        let count = (alike.len() as f64 * share) as usize;
        stream
            .choose(&mut alike, count)
            .iter()
            .for_each(|&group| is_tested[group] = true);
    }
    let (test, train) = rows
        .iter()
        .partition(|&&row| is_tested[groups[row] as usize]);
    Split::new(train, test).map_err(|_| Error::Undefined {
        quantity: "a guaranteed threshold",
        class: None,
        cause: "there are too few groups to hold any out, so label more groups",
    })
}

/// Converts a split of positions among `rows` into a split of input rows.
fn of_input(split: &Split, rows: &[usize]) -> Result<Split> {
    let [train, test] =
        [split.train(), split.test()].map(|side| side.iter().map(|&at| rows[at]).collect());
    Split::new(train, test)
}
