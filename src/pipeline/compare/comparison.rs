//! The result of a comparison.

use std::fmt;

use super::Measure;
use super::findings::Findings;
use crate::{Interval, Result};

/// What [`compare`](super::compare) found, with the rows to [fit](Self::fit) its choice `R` on.
/// Printing it gives a table.
///
/// Each candidate is measured on the pooled held-out rows, with its probabilities calibrated on
/// other rows or corrected, as it would be served. Its difference from the first has a paired
/// interval: the wider of a normal one over rows and Student's over splits. The intervals share a
/// risk of 5% among the candidates, so trying more does not make a false winner more likely. They
/// are approximate, the more so with few rare rows.
pub struct Comparison<'a, R> {
    findings: Findings,
    fit: Box<dyn Fn() -> Result<R> + Send + Sync + 'a>,
}

impl<'a, R> Comparison<'a, R> {
    pub(super) fn new(findings: Findings, fit: impl Fn() -> Result<R> + Send + Sync + 'a) -> Self {
        let fit = Box::new(fit);
        Self { findings, fit }
    }

    /// Fits the chosen candidate, with the same rows, rule and options. A guarantee is thus set on
    /// rows that had no say in the choice.
    ///
    /// # Errors
    ///
    /// As for [`fit_binary`](crate::pipeline::Pipeline::fit_binary).
    pub fn fit(&self) -> Result<R> {
        (self.fit)()
    }

    /// The position of the candidate to use, chosen as [`compare`](super::compare) describes.
    pub fn chosen(&self) -> usize {
        self.findings.chosen()
    }

    /// The candidates' names, in the order given.
    pub fn names(&self) -> &[String] {
        &self.findings.names
    }

    /// A candidate's value. `None` past the last candidate, and for a measure that this comparison
    /// does not have, such as the loss of another rule.
    pub fn value(&self, candidate: usize, measure: Measure) -> Option<f64> {
        self.findings.value(candidate, measure)
    }

    /// A candidate's [value](Self::value) minus that of the first, with its interval.
    pub fn difference(&self, candidate: usize, measure: Measure) -> Option<Interval> {
        self.findings.difference(candidate, measure)
    }
}

impl<R> fmt::Display for Comparison<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.findings, f)
    }
}

/// Leaves out the rows.
impl<R> fmt::Debug for Comparison<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comparison")
            .field("findings", &self.findings)
            .finish_non_exhaustive()
    }
}
