//! Rows together with the metric that compares them.

use super::{Backend, Meter, Neighbors, Report, Search};
use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::{Error, Float, Result};

/// Finite rows and the metric fitted to them. Samplers search subsets of one space.
#[derive(Debug, Clone)]
pub(crate) struct Space<'a, F: Float> {
    x: &'a Matrix<'a, F>,
    scales: Vec<f64>,
    backend: Backend,
}

impl<'a, F: Float> Space<'a, F> {
    /// Fits the metric to all rows of `x`, which must be finite.
    pub(crate) fn new(search: &Search, x: &'a Matrix<'a, F>) -> Result<Self> {
        let n = x.nrows() as f64;
        let scale = |column: usize| {
            let values = || {
                x.rows()
                    .map(|row| row[column].to_f64() - x.row(0)[column].to_f64())
            };
            let mean = values().sum::<f64>() / n;
            let spread = (values().map(|v| (v - mean) * (v - mean)).sum::<f64>() / n).sqrt();
            if spread > 0.0 { 1.0 / spread } else { 0.0 }
        };
        let scales = (0..x.ncols())
            .map(|c| if search.standardize { scale(c) } else { 1.0 })
            .collect();
        Ok(Self {
            x,
            scales,
            backend: search.backend,
        })
    }

    /// The same metric on other finite rows with the same columns.
    pub(crate) fn with_rows<'b, G: Float>(&self, x: &'b Matrix<'b, G>) -> Space<'b, G> {
        Space {
            x,
            scales: self.scales.clone(),
            backend: self.backend,
        }
    }

    /// What each column's difference is multiplied by: 1, or when standardising the reciprocal of
    /// its standard deviation (0 for a constant column).
    pub(crate) fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The deciding squared distance between two rows.
    pub(crate) fn squared_distance(&self, row: usize, other: usize) -> Result<f64> {
        let pairs = || {
            self.x
                .row(row)
                .iter()
                .zip(self.x.row(other))
                .zip(&self.scales)
        };
        let sum = pairs()
            .map(|((a, b), s)| (a.to_f64() - b.to_f64()) * s)
            .fold(0.0, |sum, d| sum + d * d);
        if sum.is_normal() || pairs().all(|((a, b), _)| a == b) {
            Ok(sum)
        } else {
            Err(Error::DistanceOutOfRange { row, other })
        }
    }

    /// For each of `queries`, its `k` nearest `candidates` other than itself.
    ///
    /// Both lists are strictly ascending row indices, and so is what the result holds. Passing the
    /// same list twice lets each pair be computed once. `queries` may be empty.
    pub(crate) fn nearest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        report: Report<'_>,
    ) -> Result<Neighbors> {
        input::at_least("k", k, 1)?;
        let overlap = queries
            .iter()
            .any(|row| candidates.binary_search(row).is_ok());
        let available = candidates.len() - usize::from(overlap);
        if k > available {
            return Err(Error::parameter(
                "k",
                k,
                format!("at most {available}, the rows to choose from"),
            ));
        }
        let meter = Meter::start(report, queries.len())?;
        let (mut indices, mut squared) = (Vec::new(), Vec::new());
        for &query in queries {
            let others = candidates.iter().filter(|&&row| row != query);
            let mut all: Vec<_> = others
                .map(|&row| Ok((self.squared_distance(query, row)?, row)))
                .collect::<Result<_>>()?;
            let order =
                |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
            all.select_nth_unstable_by(k - 1, order);
            all[..k].sort_by(order);
            indices.extend(all[..k].iter().map(|pair| pair.1));
            squared.extend(all[..k].iter().map(|pair| pair.0));
            meter.advance(1)?;
        }
        Ok(Neighbors {
            indices: memory::matrix(queries.len(), k, indices)?,
            squared: memory::matrix(queries.len(), k, squared)?,
        })
    }
}
