//! Distribution functions.

pub(crate) mod binomial;
pub(crate) mod chi_squared;
pub(crate) mod normal;
pub(crate) mod small_sample;
