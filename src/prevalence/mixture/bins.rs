//! Cuts the space of probabilities into bins that hold about equally many new rows.

use crate::Float;
use crate::base::parallel;
use crate::prevalence::sample::{Sample, first_largest};

/// One region for each class, holding the rows that point to it most, cut by how strongly they do.
/// With two classes the bins are ranges of the score.
#[derive(Debug)]
pub(super) struct Bins {
    /// Each class's usual probability. Rows are compared with it, so that a rare class has a region
    /// though it is never the most probable.
    usual: Vec<f64>,
    /// For each region, the ascending upper ends of all its bins but the last.
    cuts: Vec<Vec<f64>>,
    /// For each region, its first bin; then the number of bins.
    starts: Vec<usize>,
}

impl Bins {
    /// About `wanted` bins, and at least one in each region. Tied rows are never parted.
    pub(super) fn new<F: Float>(new: &Sample<'_, F>, usual: Vec<f64>, wanted: usize) -> Self {
        let mut regions = vec![Vec::new(); new.classes];
        for_each_place(new, &usual, |row, region, doubt| {
            regions[region].push((doubt, new.weights.get(row)));
        });
        let cuts: Vec<Vec<f64>> = regions
            .into_iter()
            .map(|rows| cuts(rows, new.size, wanted))
            .collect();
        let mut starts = vec![0];
        for (region, cuts) in cuts.iter().enumerate() {
            starts.push(starts[region] + cuts.len() + 1);
        }
        Self {
            usual,
            cuts,
            starts,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.starts[self.cuts.len()]
    }

    /// Visits each row that has weight, with its bin.
    pub(super) fn for_each<F: Float>(
        &self,
        sample: &Sample<'_, F>,
        mut visit: impl FnMut(usize, usize),
    ) {
        for_each_place(sample, &self.usual, |row, region, doubt| {
            let within = self.cuts[region].partition_point(|&cut| cut < doubt);
            visit(row, self.starts[region] + within);
        });
    }
}

/// Visits each row that has weight, with its region and the odds against that region's class.
fn for_each_place<F: Float>(
    sample: &Sample<'_, F>,
    usual: &[f64],
    mut visit: impl FnMut(usize, usize, f64),
) {
    let mut values = vec![0.0; sample.classes];
    for row in (0..sample.rows).filter(|&row| sample.weights.get(row) > 0.0) {
        sample.read_row(row, &mut values);
        for (value, usual) in values.iter_mut().zip(usual) {
            *value /= usual.max(1e-300);
        }
        let region = first_largest(&values);
        let largest = std::mem::take(&mut values[region]);
        visit(row, region, values.iter().sum::<f64>() / largest);
    }
}

/// Weighted quantiles that give a region its part of the `wanted` bins.
fn cuts(mut rows: Vec<(f64, f64)>, total: f64, wanted: usize) -> Vec<f64> {
    parallel::sort_by(&mut rows, |a, b| {
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    });
    let mass: f64 = rows.iter().map(|row| row.1).sum();
    let bins = (mass / total * wanted as f64).round();
    let (mut cuts, mut below, mut filled) = (Vec::new(), 0.0, 0.0);
    for pair in rows.windows(2) {
        below += pair[0].1;
        let reached = (below / mass * bins).floor();
        if pair[0].0 < pair[1].0 && reached > filled {
            // Halfway, so that a score which was rounded differently falls in the same bin.
            cuts.push(pair[0].0.midpoint(pair[1].0));
            filled = reached;
        }
    }
    cuts
}
