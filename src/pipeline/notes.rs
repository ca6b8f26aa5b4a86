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
    /// The rows that were taken for copies of earlier ones.
    pub(super) copies: usize,
    pub(super) splits: usize,
    /// Those of the splits whose training rows lack a class.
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
                "\ncopies of other rows, held out with them and counted once: {copies}"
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
