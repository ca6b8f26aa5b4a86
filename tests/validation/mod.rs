//! Splits, out-of-fold prediction and the bootstrap.

mod bootstrap;
mod bootstrap_coverage;
mod groups;
mod real_data;
mod splits;
mod time;

use counterweight::validation::Split;

/// Labels 0, 1, … in blocks of these sizes.
fn blocks(sizes: &[usize]) -> Vec<usize> {
    let block = |(class, &size)| vec![class; size];
    sizes.iter().enumerate().flat_map(block).collect()
}

fn count<L: PartialEq>(y: &[L], rows: &[usize], class: &L) -> usize {
    rows.iter().filter(|&&row| y[row] == *class).count()
}

/// Checks that the parts are ascending and non-empty and hold each row once between them, and that
/// every class is trained on.
#[track_caller]
fn assert_partition<L: PartialEq>(y: &[L], split: &Split) {
    assert!(split.train().is_sorted() && split.test().is_sorted() && !split.test().is_empty());
    let mut all = [split.train(), split.test()].concat();
    all.sort_unstable();
    assert!(all.into_iter().eq(0..y.len()));
    let is_trained = |&row: &usize| split.train().iter().any(|&other| y[other] == y[row]);
    assert!(split.test().iter().all(is_trained));
}

#[track_caller]
fn assert_each_row_tested_once(rows: usize, splits: &[Split]) {
    let mut tested: Vec<usize> = splits.iter().flat_map(Split::test).copied().collect();
    tested.sort_unstable();
    assert!(tested.into_iter().eq(0..rows));
}
