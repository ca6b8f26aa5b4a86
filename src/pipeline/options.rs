//! What one run of a pipeline is given besides the rows.

use std::fmt;

use crate::base::context::Context;
use crate::validation::Split;

/// The seed of one fit or comparison, and how the rows are split.
///
/// Calls that take one also take a plain seed, or a [`Context`] that follows the progress and can
/// cancel.
///
/// ```
/// use counterweight::pipeline::FitOptions;
/// use counterweight::validation::TimeSplit;
///
/// let days: Vec<i64> = (0..1000).map(|row| row / 10).collect();
/// let splits = TimeSplit::new().folds(4).gap(7).split(&days)?;
/// let options = FitOptions::new(42).splits(&splits);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Clone)]
pub struct FitOptions<'a> {
    pub(super) context: Context<'a>,
    pub(super) splits: Option<&'a [Split]>,
}

impl<'a> FitOptions<'a> {
    /// A run with this seed and stratified random splits.
    pub fn new(seed: u64) -> Self {
        Context::new(seed).into()
    }

    /// Replaces the random splits, for rows that come in groups or in time.
    ///
    /// Costs use every split. A guarantee uses the last: the model is trained on its training rows
    /// and the threshold set on its test rows. The promise takes those as independent draws from
    /// the population to be served, so it is weaker than stated where rows of a group or a day
    /// resemble each other, or where the future differs.
    #[must_use]
    pub fn splits(mut self, splits: &'a [Split]) -> Self {
        self.splits = Some(splits);
        self
    }
}

impl From<u64> for FitOptions<'_> {
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// The callback is given the share of the models that are trained. It is also called during each
/// search and whenever the learner reports, so it can cancel within a fit.
impl<'a> From<Context<'a>> for FitOptions<'a> {
    fn from(context: Context<'a>) -> Self {
        Self {
            context,
            splits: None,
        }
    }
}

/// Leaves out the rows.
impl fmt::Debug for FitOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FitOptions")
            .field("seed", &self.context.seed())
            .field("splits", &self.splits.map(<[Split]>::len))
            .finish_non_exhaustive()
    }
}
