//! Input types that carry what is known about the rows: the columns' names and kinds, and the
//! meaning of the weights.
//!
//! Plain arrays work wherever these do.
//!
//! | You have | Pass |
//! |---|---|
//! | named columns, with categories or missing values | a [`Table`] |
//! | one such row, to serve | a [`Row`] |
//! | rows that are mostly zeros | [`SparseRows`](crate::resampling::SparseRows) |
//! | a weight for each row | [`Weighted`], in place of the labels |
//!
//! ```
//! use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
//! use counterweight::data::{Row, Table};
//! use counterweight::pipeline::{Logistic, Pipeline};
//!
//! let wind = (0..900).map(|i| (i % 7 > 0).then_some(i % 31));
//! let carrier = (0..900).map(|i| ["AA", "UA", "EV"][i % 3]);
//! let cancelled: Vec<bool> = (0..900).map(|i| i % 3 == 2 && i % 31 > 20).collect();
//! let x = Table::builder().number("wind", wind).category("carrier", carrier).build()?;
//!
//! let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(5.0))?;
//! let fitted = Pipeline::new(Logistic::new()).fit_binary(&x, &cancelled, &true, costs, 42)?;
//! assert!(fitted.flags(Row::new().with("carrier", " ev").with("wind", 28.0))?);
//! # Ok::<(), counterweight::Error>(())
//! ```

mod bounds;
mod builder;
mod cell;
mod features;
mod profile;
mod records;
mod row;
mod schema;
mod select;
mod serving;
pub(crate) mod sparse;
mod table;
mod weighted;

pub use builder::TableBuilder;
pub use cell::Cell;
pub use features::Features;
pub(crate) use features::{Cells, OwnedFeatures};
pub(crate) use profile::Profile;
pub use row::Row;
pub use schema::Schema;
pub(crate) use select::Parts;
pub use select::SelectRows;
pub use table::Table;
pub use weighted::Weighted;
