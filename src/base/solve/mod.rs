//! Small dense solvers.

mod cholesky;

pub(crate) use cholesky::Cholesky;
