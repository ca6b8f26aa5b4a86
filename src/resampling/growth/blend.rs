//! The cells of a row between two parents.

use crate::Float;
use crate::neighbors::Inliers;
use crate::resampling::length;

/// How each column is treated. Lists of columns are ascending.
#[derive(Debug, Clone)]
pub(super) struct Blend {
    pub(super) integer: Vec<usize>,
    pub(super) categorical: Vec<usize>,
    pub(super) inliers: Vec<Inliers>,
    pub(super) gaps: bool,
    pub(super) keep_length: bool,
}

impl Blend {
    /// Writes the row that lies `step` of the way between `from` and `to`.
    #[inline]
    pub(super) fn between<F: Float>(&self, from: &[F], to: &[F], step: f64, out: &mut [F]) {
        let stretch = if self.keep_length {
            self.stretch(from, to, step)
        } else {
            1.0
        };
        for ((cell, from), to) in out.iter_mut().zip(from).zip(to) {
            *cell = F::from_f64(stretch * along(from.to_f64(), to.to_f64(), step));
        }
        let nearer = if step <= 0.5 { from } else { to };
        if self.gaps {
            for (cell, &own) in out.iter_mut().zip(nearer) {
                *cell = if cell.to_f64().is_nan() { own } else { *cell };
            }
        }
        for &column in &self.categorical {
            out[column] = nearer[column];
        }
        // No real row lies between a sentinel and the rest of its column.
        for inliers in &self.inliers {
            let column = inliers.column;
            if inliers.side(from[column].to_f64()) != inliers.side(to[column].to_f64()) {
                out[column] = nearer[column];
            }
        }
    }

    /// Rounds the integer columns.
    #[inline]
    pub(super) fn round<F: Float>(&self, out: &mut [F]) {
        for &column in &self.integer {
            // Adding 0 turns −0 into 0.
            out[column] = F::from_f64(out[column].to_f64().round_ties_even() + 0.0);
        }
    }

    /// Whether no value has overflowed.
    pub(super) fn in_range<F: Float>(&self, cells: &[F]) -> bool {
        let cells = cells.iter().map(|cell| cell.to_f64());
        cells.fold(true, |all, cell| {
            all & (cell.is_finite() | (self.gaps & cell.is_nan()))
        })
    }

    /// The same treatment for a sparse row that holds only these `columns`. It has no categories.
    pub(super) fn among(&self, columns: &[usize]) -> Self {
        let is_integer = |&at: &usize| self.integer.binary_search(&columns[at]).is_ok();
        let inliers = columns.iter().enumerate().filter_map(|(at, column)| {
            let found = self
                .inliers
                .binary_search_by_key(column, |each| each.column);
            Some(Inliers {
                column: at,
                ..self.inliers[found.ok()?]
            })
        });
        Self {
            inliers: inliers.collect(),
            integer: (0..columns.len()).filter(is_integer).collect(),
            categorical: Vec::new(),
            ..*self
        }
    }

    /// What brings the new row to a length as far between its parents' as it lies. Only the numbers
    /// that both parents have count.
    fn stretch<F: Float>(&self, from: &[F], to: &[F], step: f64) -> f64 {
        let pairs = from.iter().zip(to).map(|(a, b)| (a.to_f64(), b.to_f64()));
        let shared = length::shared_numbers(pairs, &self.categorical);
        let from = length::of(shared.clone().map(|pair| pair.0));
        let to = length::of(shared.clone().map(|pair| pair.1));
        length::stretch(
            shared.map(|(a, b)| along(a, b, step)),
            along(from, to, step),
        )
    }
}

#[inline]
fn along(from: f64, to: f64, step: f64) -> f64 {
    from + step * (to - from)
}
