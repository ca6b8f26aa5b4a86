//! Keeps a sampler from making up categories, which would mark the rare class for the learner.

use ndarray::{Array1, Array2, ArrayView2};

use crate::base::memory;
use crate::resampling::{Origin, Resampled};
use crate::{Float, Label, Result};

/// The resampled rows and labels. In `columns`, a value that `input` lacks gives way to that of the
/// row's nearer parent.
pub(super) fn restore<F: Float, L: Label>(
    resampled: Resampled<F, L>,
    input: ArrayView2<'_, F>,
    columns: &[usize],
) -> Result<(Array2<F>, Array1<L>)> {
    if columns.is_empty() || resampled.x().ncols() != input.ncols() {
        return Ok(resampled.into_parts());
    }
    let nearer = |origin| match origin {
        Origin::Interpolated { neighbor, step, .. } if step > 0.5 => neighbor,
        other => other.source(),
    };
    let parents = memory::collect("the parent rows", resampled.origins().map(nearer))?;
    let (mut x, y) = resampled.into_parts();
    // A column that does not exist is for the learner to refuse.
    for &column in columns.iter().filter(|&&column| column < input.ncols()) {
        let key = |value: &F| (value.to_f64() + 0.0).to_bits();
        let mut levels: Vec<u64> = input.column(column).iter().map(key).collect();
        levels.sort_unstable();
        levels.dedup();
        for (value, &parent) in x.column_mut(column).iter_mut().zip(&parents) {
            if levels.binary_search(&key(value)).is_err()
                && let Some(&known) = input.get((parent, column))
            {
                *value = known;
            }
        }
    }
    Ok((x, y))
}
