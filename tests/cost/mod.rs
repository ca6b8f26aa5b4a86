//! Costs, the decisions that follow from them, and their curves.

mod binary;
mod curves;
mod edges;
mod matrix;
mod naive;
mod real_data;
mod rows;
mod stored;
