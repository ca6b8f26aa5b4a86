//! Sets aside the rows with outliers, which would otherwise attract the centres of k-means.

use std::cmp::Ordering::{Greater, Less};

use crate::neighbors::{Inliers, InputRows};

/// Returns the ascending rows to cluster, at least one, and the groups that are set aside. A group
/// is the rows with an outlier at one end of one column, if they are fewer than the mean cluster
/// size.
pub(super) fn set_apart(
    x: InputRows<'_>,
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
