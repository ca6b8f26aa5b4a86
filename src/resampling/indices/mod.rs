//! Balanced streams and bags of row indices.
