//! The oversamplers, chains, and the types that all samplers share.

mod adasyn;
mod borderline;
mod categorical;
mod chain;
mod custom;
mod naive;
mod new_rows;
mod random;
mod real_data;
mod rose;
mod smote;
mod target;
