//! Oversamplers that make new rows.

mod adasyn;
mod borderline;
mod rose;
mod smote;
mod smote_n;
mod smote_nc;
mod surroundings;

pub use adasyn::Adasyn;
pub use borderline::{BorderlineSmote, BorderlineVersion};
pub use rose::Rose;
pub use smote::Smote;
pub use smote_n::SmoteN;
pub use smote_nc::SmoteNc;
