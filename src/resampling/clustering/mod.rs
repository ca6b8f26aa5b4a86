//! Samplers built on k-means.

mod centroids;
mod k_means;
mod outlying;
mod seeding;
mod smote;
mod sparsity;

pub use centroids::ClusterCentroids;
pub use smote::KMeansSmote;
