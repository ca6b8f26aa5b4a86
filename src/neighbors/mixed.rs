//! The metric of SMOTE-NC.

use super::{Distances, Neighbors, Rows, scan};
use crate::base::memory;
use crate::base::progress::Callback;
use crate::{Error, Result};

pub(super) fn nearest(
    distances: &Distances<'_>,
    categorical: &[usize],
    queries: &[usize],
    members: &[usize],
    k: usize,
    report: Callback<'_>,
) -> Result<Neighbors> {
    let metric = Metric::new(distances.rows, members, categorical, &distances.scales)?;
    let found = scan::nearest(
        queries,
        members,
        k,
        |query| metric.distances_from(query),
        report,
    )?;
    match found
        .squared
        .indexed_iter()
        .find(|(_, squared)| !squared.is_finite())
    {
        Some((at, _)) => Err(Error::DistanceOutOfRange {
            row: queries[at.0],
            other: found.indices[at],
        }),
        None => Ok(found),
    }
}

/// The rows of one class, column by column, so that the loops over them vectorise.
struct Metric {
    /// The columns that vary within the class, each with its scale.
    numeric: Vec<(Vec<f64>, f64)>,
    categorical: Vec<Vec<f64>>,
    /// What a differing category adds to the squared distance.
    penalty: f64,
}

impl Metric {
    fn new(x: Rows<'_>, members: &[usize], columns: &[usize], scales: &[f64]) -> Result<Self> {
        let (mut numeric, mut categorical, mut spreads) = (Vec::new(), Vec::new(), Vec::new());
        for (column, &scale) in scales.iter().enumerate() {
            let values = members.iter().map(|&row| x.value(row, column));
            let values = memory::collect("the rows of a class", values)?;
            if columns.contains(&column) {
                categorical.push(values);
            } else if scale > 0.0 {
                let spread = x.deviation(members, column);
                spreads.push(if spread > 0.0 { spread * scale } else { 0.0 });
                if values.iter().any(|&value| value != values[0]) {
                    numeric.push((values, scale));
                }
            }
        }
        spreads.sort_unstable_by(f64::total_cmp);
        let varying = &spreads[spreads.partition_point(|&spread| spread == 0.0)..];
        let m = median(&spreads).or_else(|| median(varying)).unwrap_or(1.0);
        Ok(Self {
            numeric,
            categorical,
            penalty: m * m,
        })
    }

    fn distances_from(&self, query: usize) -> impl Fn(usize, &mut [f64]) {
        move |start, sums| {
            for &(ref values, scale) in &self.numeric {
                let own = values[query];
                for (sum, value) in sums.iter_mut().zip(&values[start..]) {
                    let difference = (own - value) * scale;
                    *sum += difference * difference;
                }
            }
            for codes in &self.categorical {
                let (own, penalty) = (codes[query], self.penalty);
                for (sum, &code) in sums.iter_mut().zip(&codes[start..]) {
                    *sum += if code == own { 0.0 } else { penalty };
                }
            }
        }
    }
}

/// The median of sorted values, if it is above 0.
fn median(sorted: &[f64]) -> Option<f64> {
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2])).filter(|&median| median > 0.0)
}
