//! A monitor's estimate and alarm.

use std::fmt;
use std::sync::Arc;

use super::follow;
use super::reference::{BinCounts, Reference};
use crate::base::interval::critical_value;
use crate::base::solve::bisect;
use crate::prevalence::mixture::two_classes::{BinTable, MARGIN};
use crate::{Interval, Result};

/// A [`Monitor`](super::Monitor)'s prevalence estimate and drift alarm, for the rows that it has
/// been given.
#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    reference: Arc<Reference>,
    /// The rows of the window.
    served: BinCounts,
    /// The part of the window that has no rows yet.
    unfilled: f64,
    drifted: bool,
    /// The columns that have changed, and how.
    changes: Vec<(String, String)>,
}

impl Status {
    pub(super) fn new(
        reference: Arc<Reference>,
        served: BinCounts,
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

    /// The columns in which the latest rows have clearly more than twice the training rate of
    /// missing values, unseen levels or extreme numbers. Only the
    /// [monitor](crate::pipeline::Fitted::monitor) of a pipeline fitted to a table has any.
    /// Printing the status says how each has changed.
    ///
    /// A changed column need not move the scores, and so raises no [alarm](Self::drifted) by itself.
    pub fn changed_columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.changes.iter().map(|change| change.0.as_str())
    }

    /// Whether the alarm has been raised: the scores were not a mixture of the reference's classes.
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
    /// It is the maximum-likelihood share with a pseudo-count of half a row for each class, so it
    /// is never 0 or 1. Until the window is full, the pseudo-counts lean towards the reference's
    /// prevalence, where the estimate starts.
    pub fn prevalence(&self) -> f64 {
        let class_masses = self.reference.class_masses;
        let extra = class_masses.map(|mass| mass / class_masses[0].min(class_masses[1]) - 1.0);
        let prior = extra.map(|extra| (1.0 + self.unfilled * extra) / 2.0);
        self.table().best_share(prior)
    }

    /// An approximate confidence interval for the [prevalence](Self::prevalence), with the noise of
    /// the reference as well as that of the served rows.
    ///
    /// It holds the shares that a likelihood-ratio test would not reject. It is valid for one
    /// status at a time, and assumes what the alarm checks. The reference's error is the same in
    /// every status, so more served rows cannot remove it.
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

    /// The number of rows that the prevalence is estimated from.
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

    fn table(&self) -> BinTable {
        self.reference.table(1.0, &self.served)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interval = self.interval(0.95).map_err(|_| fmt::Error)?;
        f.write_str("prevalence ")?;
        fmt::Display::fmt(&interval, f)?;
        let alarm = if self.drifted {
            "DRIFTED: more than the prevalence has changed"
        } else {
            "no drift seen"
        };
        write!(f, " in {} rows; {alarm}", self.rows())?;
        (self.changes.iter())
            .try_for_each(|(name, how)| write!(f, "\ncolumn {name:?} has changed: {how}"))
    }
}
