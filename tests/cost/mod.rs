//! Costs, the decisions that follow from them, and their curves.

mod binary;
mod class_order;
mod columns;
mod curves;
mod edges;
mod matrix;
mod naive;
mod real_data;
mod rows;
mod stored;
