//! Progress reports and cancellation.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// The progress of one long step: a search, a clustering, or the fits of a cross-validation.
///
/// The units are arbitrary. Within a step the fraction never falls and ends at 1; a run that
/// takes several steps starts each from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    done: u64,
    total: u64,
}

impl Progress {
    /// `done` units of `total`, for a sampler of your own to report.
    pub fn new(done: u64, total: u64) -> Self {
        Self { done, total }
    }

    /// The units finished.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The units in this step.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The finished share, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        if self.done >= self.total {
            1.0
        } else {
            self.done as f64 / self.total as f64
        }
    }
}

/// A caller's progress callback.
pub(crate) type Callback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// Counts the work of one step across threads, and calls the callback from one at a time.
///
/// No thread waits for the callback. A callback that starts parallel work may take up another task
/// of this very step meanwhile, which would then wait for itself. So a thread that finds the
/// callback running leaves its report to the thread that is running it. Hold no lock while calling
/// a meter.
pub(crate) struct Meter<'a> {
    report: Callback<'a>,
    total: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    done: u64,
    /// Reports not yet finished. The thread that raises this from 0 makes them all.
    owed: u64,
    reported: u64,
    cancelled: bool,
}

impl<'a> Meter<'a> {
    /// Reports that a step of `total` units begins.
    pub(crate) fn start(report: Callback<'a>, total: impl TryInto<u64>) -> Result<Self> {
        let meter = Self {
            report,
            total: total.try_into().unwrap_or(u64::MAX),
            state: Mutex::default(),
        };
        meter.advance(0)?;
        Ok(meter)
    }

    /// Adds finished units. Once the callback has cancelled, this fails without calling it again.
    pub(crate) fn advance(&self, units: impl TryInto<u64>) -> Result<()> {
        self.add(units.try_into().unwrap_or(u64::MAX))
    }

    fn add(&self, units: u64) -> Result<()> {
        let mut state = self.state();
        state.done = state.done.saturating_add(units);
        state.owed += 1;
        let is_reporter = state.owed == 1;
        while is_reporter && state.owed > 0 && !state.cancelled {
            // Reports that have queued up share the new units evenly.
            state.reported += (state.done - state.reported) / state.owed;
            let progress = Progress::new(state.reported, self.total);
            drop(state);
            let flow = (self.report)(progress);
            state = self.state();
            state.cancelled = flow.is_break();
            state.owed -= 1;
        }
        state.outcome()
    }

    /// Fails once the callback has cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        self.state().outcome()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn outcome(&self) -> Result<()> {
        if self.cancelled {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}
