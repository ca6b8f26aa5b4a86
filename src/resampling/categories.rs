//! Category codes for the rows of a sampler that sees no schema.

use ndarray::{Array2, ArrayView2};

use super::Origin;
use super::origins::Origins;
use crate::Float;
use crate::neighbors::code_key;

/// Finds each row of `x` that has a category code that `input` lacks, and gives it all the codes of
/// its nearer parent. An invented level would reveal the minority class to a learner, and has no
/// name in a table.
pub(super) fn inherit<F: Float>(
    x: &mut Array2<F>,
    origins: &Origins,
    input: ArrayView2<'_, F>,
    columns: &[usize],
) {
    let key = |value: &F| code_key(value.to_f64());
    let mut is_made_up = vec![false; x.nrows()];
    for &column in columns {
        let known = distinct(input.column(column).iter().map(key).collect());
        for (flag, code) in is_made_up.iter_mut().zip(x.column(column)) {
            *flag |= known.binary_search(&key(code)).is_err();
        }
    }
    for row in (0..x.nrows()).filter(|&row| is_made_up[row]) {
        let parent = match origins.get(row) {
            Origin::Interpolated { neighbor, step, .. } if step > 0.5 => neighbor,
            other => other.source(),
        };
        for &column in columns {
            x[[row, column]] = input[[parent, column]];
        }
    }
}

fn distinct(mut keys: Vec<u64>) -> Vec<u64> {
    keys.sort_unstable();
    keys.dedup();
    keys
}
