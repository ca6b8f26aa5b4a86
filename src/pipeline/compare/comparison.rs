//! The result of a comparison.

use std::fmt;

use super::Measure;
use super::findings::Findings;
use crate::{Interval, Result};

/// The result of [`compare`](super::compare). It prints as a table, and can [fit](Self::fit) the
/// chosen candidate, which gives an `R`.
///
/// Each candidate is measured on its out-of-fold predictions, calibrated on other rows or
/// corrected, as they would be when served. Its difference from the first candidate has a paired
/// confidence interval: the wider of a normal interval over rows and a Student's t interval over
/// splits. The intervals have a Bonferroni correction to 95% overall, so more candidates do not
/// make a false winner more likely. They are approximate, especially with few rows of a rare class.
pub struct Comparison<'a, R> {
    findings: Findings,
    fit: Box<dyn Fn() -> Result<R> + Send + Sync + 'a>,
}

impl<'a, R> Comparison<'a, R> {
    pub(super) fn new(findings: Findings, fit: impl Fn() -> Result<R> + Send + Sync + 'a) -> Self {
        let fit = Box::new(fit);
        Self { findings, fit }
    }

    /// Fits the chosen candidate, with the same rows, rule and options. So a guarantee is set on
    /// rows that did not influence the choice.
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

    /// A candidate's value of `measure`. `None` if there is no such candidate or it was ruled out,
    /// and for a measure that this comparison lacks, such as the loss of another rule.
    pub fn value(&self, candidate: usize, measure: Measure) -> Option<f64> {
        self.findings.value(candidate, measure)
    }

    /// A candidate's [value](Self::value) minus that of the first candidate that was not ruled out,
    /// with its confidence interval.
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
