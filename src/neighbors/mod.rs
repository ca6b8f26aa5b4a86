//! Exact k-nearest-neighbour search. Every sampler that measures distance uses this search.
//!
//! ```
//! use counterweight::ndarray::array;
//! use counterweight::neighbors::Search;
//!
//! let x = array![[0.0, 0.0], [3.0, 4.0], [0.0, 1.0], [0.0, -1.0]];
//! let near = Search::new().nearest(&x, 2)?;
//! assert_eq!(near.indices().row(0), array![2, 3]); // a tie goes to the lower index
//! assert_eq!(near.distances().row(2), array![1.0, 2.0]);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! One formula decides the order. It is evaluated in `f64`, from the first column to the last:
//!
//! ```text
//! squared distance = Σⱼ ((aⱼ − bⱼ) × sⱼ)²
//! ```
//!
//! Here sⱼ is 1, or the reciprocal of the column's standard deviation if the search
//! [standardises](Search::standardize). The fast paths only discard rows that provably cannot be
//! among the nearest, so the result has the same bits for any [`Backend`], processor, thread count
//! and memory layout. Memory is linear in the input and the output. Duplicate rows and categories
//! with many levels, such as ids, do not make the search quadratic.
//!
//! Two cases tie although their sums differ. Rows so close that the sum underflows are at distance
//! 0. And if all rows have length 1 or are all zeros, as with [`Metric::Cosine`], a sum within 2⁻³⁶
//! of 2 is 2, so that rounding does not choose among rows at a right angle.
//!
//! | Data | Use |
//! |---|---|
//! | named columns of any kind | a [`Table`](crate::data::Table), which needs no options |
//! | columns in different units | [`Search::standardize`] |
//! | category codes | [`Search::categorical_columns`] |
//! | missing values | [`Search::allow_missing`] |
//! | embeddings or word counts | [`Metric::Cosine`] |
//! | mostly zeros | [`SparseRows`] |

mod brute_force;
mod categories;
mod centers;
mod check;
mod choice;
mod column_stats;
mod distances;
mod duplicate_groups;
mod duplicates;
mod encoding;
mod farthest;
mod few;
mod found;
mod lanes;
mod lists;
mod locality;
mod nearest;
mod one_hot;
mod points;
mod poll;
mod right_angles;
mod rows;
mod search;
mod solve;
mod sparse;
#[cfg(test)]
mod tests;
mod tied;
mod ties;
mod tree;
mod value_difference;

pub use crate::base::progress::Progress;
pub(crate) use encoding::code_key;
pub(crate) use found::Near;
pub use found::Neighbors;
pub(crate) use poll::{Poll, Voters, is_tied};
pub use search::{Backend, Metric, Search};
pub use sparse::SparseRows;
pub(crate) use {
    centers::Centers, column_stats::Inliers, distances::Distances, rows::InputRows, ties::TieOrder,
};
