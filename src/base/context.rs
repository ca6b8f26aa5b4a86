//! The seed and progress callback of a long-running call.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::base::progress::{Callback, Progress};
use crate::base::seed;
use crate::{Error, Result};

/// The seed of one run, and a callback that follows its progress and can cancel it. Samplers and
/// pipelines take one.
///
/// The context that a pipeline hands to a sampler also turns on
/// [standardising](crate::neighbors::Search::standardize). A sampler of your own that runs another
/// passes on that context, or a [stage](Self::stage) of it.
///
/// ```
/// use std::ops::ControlFlow;
/// use std::sync::atomic::{AtomicBool, Ordering};
///
/// use counterweight::resampling::{Context, Resample, Smote};
/// use counterweight::{Error, ndarray::array};
///
/// let x = array![[0.0], [1.0], [2.0], [8.0], [9.0]];
/// let y = ["ok", "ok", "ok", "fraud", "fraud"];
///
/// let stop = AtomicBool::new(false);
/// let context = Context::new(42).on_progress(|progress| {
///     eprint!("\r{:3.0}%", 100.0 * progress.fraction());
///     if stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
/// });
///
/// let smote = Smote::new().neighbors(1);
/// assert_eq!(smote.resample(&x, &y, &context)?.nrows(), 6);
/// stop.store(true, Ordering::Relaxed);
/// assert!(matches!(smote.resample(&x, &y, &context), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Context<'a> {
    seed: u64,
    standardizes: bool,
    callback: Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a>,
}

impl<'a> Context<'a> {
    /// A run with this seed and no callback.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            standardizes: false,
            callback: Arc::new(|_| ControlFlow::Continue(())),
        }
    }

    /// Sets the callback. Returning `Break` ends the run with [`Error::Cancelled`].
    ///
    /// A run calls it during each long step, from any of its threads but from one at a time. The
    /// other threads keep working meanwhile, and the callback may start parallel work of its own.
    /// The callback has no effect on the result.
    #[must_use]
    pub fn on_progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        self.callback = Arc::new(callback);
        self
    }

    /// The seed, from which the run takes all its randomness.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The context for one numbered part of the run, such as a stage of a chain or a fold: the
    /// same callback, and a seed of its own derived from this one.
    #[must_use]
    pub fn stage(&self, index: usize) -> Self {
        Self {
            seed: seed::derive(self.seed, &[index]),
            ..self.clone()
        }
    }

    /// Marks the run as a pipeline's: a sampler standardises, and takes NaN for a missing value,
    /// unless its search says otherwise. Every stage inherits this.
    pub(crate) fn standardizing(mut self) -> Self {
        self.standardizes = true;
        self
    }

    pub(crate) fn standardizes(&self) -> bool {
        self.standardizes
    }

    /// Passes the progress of a sampler or learner of your own to the callback. Call it from one
    /// thread at a time.
    ///
    /// # Errors
    ///
    /// [`Error::Cancelled`] if the callback asks to stop. Pass that error on.
    pub fn report(&self, progress: Progress) -> Result<()> {
        match (self.callback)(progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }

    /// The callback itself, to hand to
    /// [`Search::nearest_with`](crate::neighbors::Search::nearest_with).
    pub fn callback(&self) -> Callback<'_> {
        &*self.callback
    }
}

impl From<u64> for Context<'_> {
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

impl<'a> From<&Context<'a>> for Context<'a> {
    fn from(context: &Context<'a>) -> Self {
        context.clone()
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
