//! Rows whose outliers would take the centres of k-means.

use std::cmp::Ordering::{Greater, Less};

use crate::neighbors::{Inliers, Rows};

/// The ascending rows to cluster, at least one, and the groups that are left out. A group is the
/// outliers at one end of one column, if they are fewer than the mean size of so many `clusters`.
pub(super) fn set_apart(
    x: Rows<'_>,
    inliers: &[Inliers],
    clusters: usize,
) -> (Vec<usize>, Vec<Vec<usize>>) {
    let (mut rows, mut groups) = (Vec::from_iter(0..x.nrows()), Vec::new());
    for inliers in inliers {
        for end in [Less, Greater] {
            let side = |row: usize| inliers.side(x.value(row, inliers.column));
            let (group, rest): (Vec<usize>, Vec<usize>) =
                rows.iter().partition(|&&row| side(row) == end);
            if (1..rows.len() / clusters).contains(&group.len()) {
                groups.push(group);
                rows = rest;
            }
        }
    }
    (rows, groups)
}
