//! Find each row's nearest rows, exactly. Every sampler that measures distance uses this search.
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
//! and memory layout. Memory is linear in the input and the output, and so is the cost of a mass of
//! identical rows. Rows so close that the sum underflows are at distance 0, and tie.
//!
//! | Data | Use |
//! |---|---|
//! | named columns of any kind | a [`Table`](crate::data::Table), which needs no options |
//! | columns in different units | [`Search::standardize`] |
//! | category codes | [`Search::categorical_columns`] |
//! | gaps | [`Search::allow_missing`] |
//! | embeddings or word counts | [`Metric::Cosine`] |
//! | mostly zeros | [`SparseRows`] |

mod brute_force;
mod cells;
mod centers;
mod check;
mod choice;
mod copies;
mod distances;
mod encoding;
mod farthest;
mod few;
mod found;
mod groups;
mod lanes;
mod lists;
mod nearest;
mod one_hot;
mod points;
mod poll;
mod rows;
mod search;
mod solve;
mod sparse;
mod spread;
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
pub(crate) use {centers::Centers, distances::Distances, rows::Rows, spread::Inliers, ties::Ties};
