//! Divides the space of probabilities into bins of about equal mass.

use crate::base::float;
use crate::base::ties::{self, Tie};
use crate::prevalence::sample::{ProbabilityRows, ValidationRows};

/// Keeps a quantile that falls exactly on a row from depending on how the masses were rounded.
const SLACK: f64 = 1e-9;

/// A row this near the border of two regions is on it, whether it came as `f32` or `f64`.
const ON_A_BORDER: f64 = 1e-6;

/// Odds whose ratio is this near 1 differ only by rounding.
const SAME_ODDS: f64 = 1e-12;

/// Each class has a *region*: the rows in which its probability is highest relative to its usual
/// value. A region is divided into bins by the odds against its class. With two classes the bins
/// are ranges of the score.
#[derive(Debug)]
pub(super) struct ScoreBins {
    /// Each class's usual probability. Rows are compared with it, so that a rare class has a region
    /// though it is never the most probable.
    usual: Vec<f64>,
    /// For each region, the ascending upper ends of all its bins but the last.
    edges: Vec<Vec<f64>>,
    /// For each region, its first bin; then the number of bins.
    starts: Vec<usize>,
}

impl ScoreBins {
    /// About `wanted` bins, and at least one in each region. Tied rows share a bin.
    ///
    /// Half the mass comes from the validation classes, in equal parts. With the new rows alone, a
    /// rare class would lie in a single bin, where no change in its shape could be seen.
    pub(super) fn new(
        validation: &ValidationRows<'_>,
        new: &ProbabilityRows<'_>,
        wanted: usize,
    ) -> Self {
        let classes = new.classes;
        let means = validation.class_means(|_, output, into| into.copy_from_slice(output));
        let usual: Vec<f64> = (0..classes)
            .map(|class| means[class..].iter().step_by(classes).sum())
            .collect();

        let mut regions = vec![Vec::new(); classes];
        for_each_place(new, &usual, |row, region, odds_against| {
            let mass = new.weights.get(row) / new.size / 2.0;
            regions[region].push(Tie {
                score: odds_against,
                mass,
            });
        });
        for_each_place(&validation.sample, &usual, |row, region, odds_against| {
            let mass = validation.share_of_class(row) / classes as f64 / 2.0;
            regions[region].push(Tie {
                score: odds_against,
                mass,
            });
        });
        let edges: Vec<Vec<f64>> = regions
            .into_iter()
            .map(|rows| edges(rows, wanted))
            .collect();
        let mut starts = vec![0];
        for (region, edges) in edges.iter().enumerate() {
            starts.push(starts[region] + edges.len() + 1);
        }
        Self {
            usual,
            edges,
            starts,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.starts[self.edges.len()]
    }

    /// Visits each row that has weight, with its bin.
    pub(super) fn for_each(
        &self,
        sample: &ProbabilityRows<'_>,
        mut visit: impl FnMut(usize, usize),
    ) {
        for_each_place(sample, &self.usual, |row, region, odds_against| {
            let within = self.edges[region].partition_point(|&edge| edge < odds_against);
            visit(row, self.starts[region] + within);
        });
    }
}

/// Visits each row that has weight, with its region and the odds against that region's class.
fn for_each_place(
    sample: &ProbabilityRows<'_>,
    usual: &[f64],
    mut visit: impl FnMut(usize, usize, f64),
) {
    let mut values = vec![0.0; sample.classes];
    for row in (0..sample.rows).filter(|&row| sample.weights.get(row) > 0.0) {
        sample.read_row(row, &mut values);
        for (value, usual) in values.iter_mut().zip(usual) {
            *value /= usual.max(1e-300);
        }
        let top = float::max(&values) * (1.0 - ON_A_BORDER);
        let region = values.iter().position(|&value| value >= top).unwrap_or(0);
        let largest = std::mem::take(&mut values[region]);
        visit(row, region, values.iter().sum::<f64>() / largest);
    }
}

/// Weighted quantiles that give a region its part of the `wanted` bins.
fn edges(rows: Vec<Tie>, wanted: usize) -> Vec<f64> {
    let rows = ties::group(rows);
    let mass: f64 = rows.iter().map(|row| row.mass).sum();
    let bins = (mass * wanted as f64 + SLACK).round();
    let (mut edges, mut below, mut filled) = (Vec::new(), 0.0, 0.0);
    for pair in rows.windows(2) {
        below += pair[0].mass;
        let reached = (below / mass * bins + SLACK).floor().min(bins - 1.0);
        if pair[0].score * (1.0 + SAME_ODDS) < pair[1].score && reached > filled {
            // Halfway, so that a score which was rounded differently falls in the same bin.
            edges.push(pair[0].score.midpoint(pair[1].score));
            filled = reached;
        }
    }
    edges
}
