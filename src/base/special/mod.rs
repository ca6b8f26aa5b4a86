//! Distribution functions.

pub(crate) mod normal;
