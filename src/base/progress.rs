//! Progress reports and cancellation.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// How far one search, or another long step, has come.
///
/// The units are arbitrary. Within a step the fraction never falls and ends at 1; a sampler that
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
pub(crate) struct Meter<'a> {
    report: Callback<'a>,
    total: u64,
    /// The units done, or `None` once cancelled.
    done: Mutex<Option<u64>>,
}

impl<'a> Meter<'a> {
    /// Reports that a step of `total` units begins.
    pub(crate) fn start(report: Callback<'a>, total: impl TryInto<u64>) -> Result<Self> {
        let meter = Self {
            report,
            total: total.try_into().unwrap_or(u64::MAX),
            done: Mutex::new(Some(0)),
        };
        meter.advance(0)?;
        Ok(meter)
    }

    /// Adds finished units. Once the callback has cancelled, this fails without calling it again.
    pub(crate) fn advance(&self, units: impl TryInto<u64>) -> Result<()> {
        let units = units.try_into().unwrap_or(u64::MAX);
        let mut state = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *state = state
            .map(|done| done.saturating_add(units))
            .filter(|&done| (self.report)(Progress::new(done, self.total)).is_continue());
        state.map(drop).ok_or(Error::Cancelled)
    }

    /// Fails once the callback has cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        let state = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        state.map(drop).ok_or(Error::Cancelled)
    }
}
