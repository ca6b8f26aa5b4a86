//! Samplers built on k-means.
