//! Oversamplers that make new rows.

mod adasyn;
mod borderline;
mod mixed;
mod nominal;
mod rose;
mod scan;
mod smote;
mod spread;
mod surroundings;
mod value_difference;

pub use adasyn::Adasyn;
pub use borderline::{BorderlineSmote, BorderlineVersion};
pub use mixed::SmoteNc;
pub use nominal::SmoteN;
pub use rose::Rose;
pub use smote::Smote;
