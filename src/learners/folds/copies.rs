//! Finds duplicate rows: those that repeat an earlier row's features and label.
//!
//! A model that has trained on a row has also seen its duplicates, so they must stay on one side of
//! a split, and they add no evidence. But equal rows can also be independent observations, as in a
//! table of a few categories, and holding those out together would hide from the model what it will
//! meet again. The labels tell the two apart: duplicates always share their label, and independent
//! observations of a rare class seldom do.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::base::{order, parallel};
use crate::learners::rows::AnyRows;

/// A table with at most this many distinct rows, each occurring [`OFTEN`] on average, is a table of
/// categories even if they decide the label.
const FEW_DISTINCT: usize = 128;
const OFTEN: usize = 4;
/// A row that the commonest class repeats this many times more often than its median row is a common
/// value, such as all zeros, and not a pasted record.
const COMMON_VALUE: usize = 32;
const ROWS_PER_TASK: usize = 4096;

/// For each row, the first row that it is a duplicate of, or else itself. Only `rows` are compared.
pub(crate) fn originals(x: &dyn AnyRows, codes: &[u32], rows: &[usize]) -> Vec<usize> {
    among_equal(equal_features(x, rows), codes, rows)
}

fn among_equal(mut equal: Vec<Vec<usize>>, codes: &[u32], rows: &[usize]) -> Vec<usize> {
    let mut originals: Vec<usize> = (0..codes.len()).collect();
    let distinct = rows.len() - equal.iter().map(|set| set.len() - 1).sum::<usize>();
    if equal.is_empty() || (distinct <= FEW_DISTINCT && rows.len() >= OFTEN * distinct) {
        return originals;
    }

    let same_class = |&a: &usize, &b: &usize| codes[a] == codes[b];
    let mut repeats = vec![1; codes.len()];
    for set in &mut equal {
        order::by_key(set, |&row| codes[row].into());
        for duplicates in set.chunk_by(same_class) {
            duplicates.iter().for_each(|&row| repeats[row] = 0);
            repeats[duplicates[0]] = duplicates.len();
        }
    }
    let (commonest, median) = commonest_class(codes, rows, &repeats);
    let is_common = |&row: &usize| codes[row] == commonest && repeats[row] > COMMON_VALUE * median;
    let (common, equal): (Vec<_>, Vec<_>) =
        equal.into_iter().partition(|set| set.iter().any(is_common));

    let agrees = |set: &&Vec<usize>| same_class(&set[0], &set[set.len() - 1]);
    let (agreeing, disagreeing): (Vec<_>, Vec<_>) = equal.iter().partition(agrees);
    let rare_agreeing = agreeing.iter().filter(|set| codes[set[0]] != commonest);
    if disagreeing.len() <= rare_agreeing.count() {
        for duplicates in equal.iter().flat_map(|set| set.chunk_by(same_class)) {
            duplicates
                .iter()
                .for_each(|&row| originals[row] = duplicates[0]);
        }
        // The rows of a common value were duplicated as often as the other rows. Counting all of
        // them, and the other rows once, would overstate that value's share.
        let in_common: usize = common.iter().map(Vec::len).sum();
        let repeats = (rows.len() - in_common) as f64 / (distinct - common.len()).max(1) as f64;
        for cases in common
            .iter()
            .filter(|_| repeats > 1.01)
            .flat_map(|set| set.chunk_by(same_class))
        {
            for (at, &row) in cases.iter().enumerate() {
                let first = ((at as f64 / repeats).floor() * repeats).ceil() as usize;
                originals[row] = originals[cases[first.min(at)]];
            }
        }
    }
    originals
}

/// The class with the most distinct rows, and how often its median one occurs. `repeats` has that
/// number at each first occurrence, and 0 at the others.
fn commonest_class(codes: &[u32], rows: &[usize], repeats: &[usize]) -> (u32, usize) {
    let classes = codes.iter().max().map_or(0, |&code| code as usize + 1);
    let mut of_class = vec![Vec::new(); classes];
    for &row in rows.iter().filter(|&&row| repeats[row] > 0) {
        of_class[codes[row] as usize].push(repeats[row]);
    }
    // Ties go by row, so that the classes' names play no part.
    let class_of = |&row: &usize| codes[row];
    let commonest = (rows.iter().map(class_of)).max_by_key(|&code| of_class[code as usize].len());
    let commonest = commonest.expect("equal rows exist");
    let repeats = &mut of_class[commonest as usize];
    let middle = repeats.len() / 2;
    (commonest, *repeats.select_nth_unstable(middle).1)
}

/// The sets of two or more `rows` with equal cells, each ascending.
fn equal_features(x: &dyn AnyRows, rows: &[usize]) -> Vec<Vec<usize>> {
    let hashes = parallel::map(rows.chunks(ROWS_PER_TASK), |rows| {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut words = Vec::new();
        let hash = |&row: &usize| {
            words.clear();
            x.write_key(row, &mut words);
            (hasher.hash_one(&words), row)
        };
        Vec::from_iter(rows.iter().map(hash))
    });
    let mut hashes = hashes.concat();
    order::sort_keys(&mut hashes);

    let mut keys = [Vec::new(), Vec::new()];
    let mut are_equal = |rows: [usize; 2]| {
        for (key, row) in keys.iter_mut().zip(rows) {
            key.clear();
            x.write_key(row, key);
        }
        keys[0] == keys[1]
    };
    let runs = hashes.chunk_by(|a, b| a.0 == b.0 && are_equal([a.1, b.1]));
    runs.filter(|run| run.len() > 1)
        .map(|run| run.iter().map(|&(_, row)| row).collect())
        .collect()
}
