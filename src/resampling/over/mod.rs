//! Oversamplers that make new rows.

mod adasyn;
mod borderline;
mod smote;
mod surroundings;

pub use adasyn::Adasyn;
pub use borderline::{BorderlineSmote, BorderlineVersion};
pub use smote::Smote;
