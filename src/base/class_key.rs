//! Tells whether two results are about the same classes, without their label type.

use std::fmt::{self, Debug, Write};

use super::error::{Error, Result};

/// A hash of how a positive class, or a sorted list of classes, prints. So `"a"` is the same class
/// as a `&str` and as a `String`. It is saved, so the hash (FNV-1a) must not change.
///
/// The default is an unknown class, which matches any other.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ClassKey(pub(crate) Option<u32>);

impl ClassKey {
    pub(crate) const UNKNOWN: Self = Self(None);

    pub(crate) fn of(classes: &dyn Debug) -> Self {
        let mut hash = Hash(0x811c_9dc5);
        Self(write!(hash, "{classes:?}").ok().map(|()| hash.0))
    }

    /// The key of both results together.
    pub(crate) fn merged(self, other: Self) -> Result<Self> {
        match (self.0, other.0) {
            (Some(ours), Some(theirs)) if ours != theirs => Err(Error::parameter(
                "other",
                format_args!("for another positive class or list of classes"),
                "the same one in every batch",
            )),
            (ours, theirs) => Ok(Self(ours.or(theirs))),
        }
    }
}

struct Hash(u32);

impl Write for Hash {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
        Ok(())
    }
}
