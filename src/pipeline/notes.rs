//! What a run found in the rows and worked around.

use std::fmt;

use super::backtest::{self, Span};

/// Printed after a fit or a comparison, with a line for each finding.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Notes {
    /// The number of rows that are duplicates of earlier rows.
    pub(super) copies: usize,
    pub(super) splits: usize,
    /// The number of splits whose training rows lack a class.
    pub(super) skipped_splits: usize,
    pub(super) backtest: Vec<Span>,
}

/// Each line begins with its newline.
impl fmt::Display for Notes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (copies, splits) = (self.copies, self.splits);
        if copies > 0 {
            write!(
                f,
                "\nduplicate rows, kept in one fold and counted once: {copies}"
            )?;
        }
        if self.skipped_splits > 0 {
            let used = splits.saturating_sub(self.skipped_splits);
            write!(
                f,
                "\nused {used} of {splits} splits: the others lack a class to train on"
            )?;
        }
        backtest::write(f, &self.backtest)
    }
}
