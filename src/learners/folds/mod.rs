//! Which rows are trained on and which are held out, for a pipeline and for early stopping.

mod copies;
mod counts;
mod splits;
mod structured;

pub(crate) use copies::originals;
pub(crate) use counts::{MOST_CASES, can_deal};
pub(crate) use splits::{FoldRows, Part, Splitter, by_input_row, rare_cases};
