//! What the release saved still loads and answers the same, and damage to it is caught.

mod damaged;
mod outputs;
mod released;
