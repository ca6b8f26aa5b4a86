//! What a monitor makes of the rows so far.

use std::fmt;
use std::sync::Arc;

use super::follow;
use super::reference::{Counts, Reference};
use crate::base::interval::critical_value;
use crate::base::solve::bisect;
use crate::prevalence::mixture::two_classes::{MARGIN, Table};
use crate::{Interval, Result};

/// What a [`Monitor`](super::Monitor) makes of the rows that it has been given.
#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    reference: Arc<Reference>,
    /// The rows of the window.
    served: Counts,
    /// The part of the window that has no rows yet.
    unfilled: f64,
    drifted: bool,
    /// The columns that have changed, and how.
    changes: Vec<(String, String)>,
}

impl Status {
    pub(super) fn new(
        reference: Arc<Reference>,
        served: Counts,
        unfilled: f64,
        drifted: bool,
    ) -> Self {
        Self {
            reference,
            served,
            unfilled,
            drifted,
            changes: Vec::new(),
        }
    }

    pub(super) fn with_changes(self, changes: Vec<(String, String)>) -> Self {
        Self { changes, ..self }
    }

    /// For the [monitor of a fit to a table](crate::pipeline::Fitted::monitor), the columns in which
    /// the latest rows have plainly more than twice the missing values, unseen levels or extreme numbers
    /// that training had. Printing the status says how each has changed.
    ///
    /// A changed column need not move the scores, and so raises no [alarm](Self::drifted) by itself.
    pub fn changed_columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.changes.iter().map(|change| change.0.as_str())
    }

    /// Whether the alarm has been raised: the scores were no mix of the reference's classes.
    ///
    /// It stays raised until a [restart](super::Monitor::restart). Trust neither the estimate nor
    /// the model's probabilities until there are fresh labels.
    pub fn drifted(&self) -> bool {
        self.drifted
    }

    /// The estimated share of the positive class among the [latest rows](super::Monitor::window).
    /// A policy takes [`Monitor::prevalence`](super::Monitor::prevalence), which follows it as far
    /// as the evidence goes.
    ///
    /// It is the likeliest share once half a row of each class is added, so it is never 0 or 1. It
    /// starts at the share in the reference, whose pull is that of half a row of the rarer class
    /// and is gone once the window is full.
    pub fn prevalence(&self) -> f64 {
        let mix = self.reference.mix;
        let extra = mix.map(|mass| mass / mix[0].min(mix[1]) - 1.0);
        let prior = extra.map(|extra| (1.0 + self.unfilled * extra) / 2.0);
        self.table().best_share(prior)
    }

    /// An approximate interval for the [prevalence](Self::prevalence), with the noise of the
    /// reference as well as that of the served rows.
    ///
    /// It holds the shares that a likelihood-ratio test would not reject. It is for this one look,
    /// and assumes what the alarm checks. The reference's error is the same at every look, so more
    /// served rows narrow it only so far.
    ///
    /// # Errors
    ///
    /// If `level` is not between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let z = critical_value(level)?;
        let (table, estimate) = (self.table(), self.prevalence());
        let best = table.best_share([0.0; 2]);
        let allowed = table.deviance(best) + z * z;
        let rejected = |share: f64| table.deviance(share) > allowed;
        let lower = rejected(MARGIN).then(|| bisect(MARGIN, best, rejected));
        let upper = rejected(1.0 - MARGIN).then(|| bisect(best, 1.0 - MARGIN, |q| !rejected(q)));
        let (lower, upper) = (lower.unwrap_or(0.0), upper.unwrap_or(1.0));
        Ok(Interval::new(
            estimate,
            lower.min(estimate),
            upper.max(estimate),
            level,
        ))
    }

    /// How many rows the prevalence rests on.
    pub fn rows(&self) -> usize {
        self.served.iter().sum::<f64>().round() as usize
    }

    /// The false-positive rate and the recall of the reference at a threshold that is not NaN.
    pub(crate) fn rates(&self, threshold: f64) -> [f64; 2] {
        self.reference.sketch.rates(threshold)
    }

    pub(super) fn share_to_follow(&self) -> f64 {
        if self.drifted {
            self.reference.fallback
        } else {
            follow::share(&self.reference, &self.table(), self.prevalence())
        }
    }

    fn table(&self) -> Table {
        self.reference.table(1.0, &self.served)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interval = self.interval(0.95).map_err(|_| fmt::Error)?;
        f.write_str("prevalence ")?;
        fmt::Display::fmt(&interval, f)?;
        let alarm = if self.drifted {
            "DRIFTED: more than the class mix has changed"
        } else {
            "no drift seen"
        };
        write!(f, " in {} rows; {alarm}", self.rows())?;
        (self.changes.iter())
            .try_for_each(|(name, how)| write!(f, "\ncolumn {name:?} has changed: {how}"))
    }
}
