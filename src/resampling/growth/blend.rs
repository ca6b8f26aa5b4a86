//! Interpolates a new row between two parent rows.

use crate::Float;
use crate::neighbors::Inliers;
use crate::resampling::length;

/// How each column is treated. Lists of columns are ascending.
#[derive(Debug, Clone)]
pub(super) struct Blend {
    pub(super) integer: Vec<usize>,
    pub(super) categorical: Vec<usize>,
    pub(super) inliers: Vec<Inliers>,
    pub(super) allows_missing: bool,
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
            *cell = F::from_f64(stretch * interpolate(from.to_f64(), to.to_f64(), step));
        }
        let nearer = if step <= 0.5 { from } else { to };
        if self.allows_missing {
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
        if self.allows_missing {
            let is_infinite = |cell: &F| cell.to_f64().is_infinite();
            return !cells
                .iter()
                .fold(false, |any, cell| any | is_infinite(cell));
        }
        // A value times 0 is NaN unless it is finite. Sums of these vectorise better than tests.
        let (whole, rest) = cells.as_chunks::<8>();
        let sums = whole.iter().fold([0.0; 8], |sums, cells| {
            std::array::from_fn(|at| sums[at] + cells[at].to_f64() * 0.0)
        });
        sums == [0.0; 8] && rest.iter().all(|cell| cell.to_f64().is_finite())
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

    /// The factor that scales the new row to the length interpolated between its parents' lengths.
    /// Only the numeric columns that both parents have count.
    fn stretch<F: Float>(&self, from: &[F], to: &[F], step: f64) -> f64 {
        let pairs = from.iter().zip(to).map(|(a, b)| (a.to_f64(), b.to_f64()));
        let shared = length::shared_numbers(pairs, &self.categorical);
        let from = length::of(shared.clone().map(|pair| pair.0));
        let to = length::of(shared.clone().map(|pair| pair.1));
        length::stretch(
            shared.map(|(a, b)| interpolate(a, b, step)),
            interpolate(from, to, step),
        )
    }
}

#[inline]
fn interpolate(from: f64, to: f64, step: f64) -> f64 {
    from + step * (to - from)
}
