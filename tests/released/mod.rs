//! Seeded output of the released crate, which must stay bit for bit.
