//! What moves the threshold: the debt of errors for a guarantee, and a shift of the odds for costs.

use std::collections::VecDeque;

use crate::base::order;

/// The number of recent scores that are kept. They span about as many positive rows.
pub(super) const MEMORY: usize = 1500;
/// With fewer scores, the starting threshold is the better guess.
const LEAST_MEMORY: f64 = 100.0;

/// The state for a floor on recall or a ceiling on false positives.
///
/// A *counted* row is of the class that the rate concerns. Its *safety* is its score for recall,
/// and minus its score for false positives, so the errors are always the rows of lowest safety.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Debt {
    /// The errors minus those allowed, and at least [`Self::least`].
    pub(super) errors: f64,
    pub(super) slack: f64,
    /// The counted rows that one remembered score stands for.
    pub(super) unit: f64,
    /// The part of a unit that is not yet remembered.
    pub(super) carried: f64,
    /// The safety of recent counted rows, oldest first, each with its whole units.
    pub(super) recent: VecDeque<(f64, u32)>,
}

impl Debt {
    /// For an allowed `rate` of errors, and `unit` counted rows for each positive one.
    pub(super) fn new(rate: f64, unit: f64) -> Self {
        let slack = (400.0 * rate * unit).max(20.0);
        Self {
            errors: 0.0,
            slack,
            unit,
            carried: 0.0,
            recent: VecDeque::new(),
        }
    }

    /// The lower bound on the debt, so that a long run without errors earns only limited credit.
    pub(super) fn least(slack: f64) -> f64 {
        -3.0 * slack
    }

    /// Stores counted rows, given as safety and weight. If they are too many, it keeps a systematic
    /// sample.
    pub(super) fn remember(&mut self, mut rows: Vec<(f64, f64)>) {
        order::by_key(&mut rows, |row| order::float_key(row.0));
        let total: f64 = rows.iter().map(|row| row.1).sum();
        let (unit, before) = (self.unit.max(total / MEMORY as f64), self.recent.len());
        for (safety, weight) in rows {
            self.carried += weight / unit;
            if self.carried >= 1.0 {
                self.recent.push_back((safety, self.carried as u32));
                self.carried = self.carried.fract();
            }
        }
        // Old scores are dropped from the front, so a batch must not be stored in sorted order.
        let added = &mut self.recent.make_contiguous()[before..];
        order::by_key(added, |row| {
            row.0.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let mut held = self.held();
        while held > MEMORY as f64 + 1.0 {
            held -= self
                .recent
                .pop_front()
                .map_or(held, |oldest| oldest.1.into());
        }
    }

    fn held(&self) -> f64 {
        self.recent.iter().map(|row| f64::from(row.1)).sum()
    }

    /// The lowest safety that is classified correctly, for an allowed error `rate`. `None` if too
    /// few scores are stored.
    pub(super) fn least_safety(&self, rate: f64) -> Option<f64> {
        let quantile = rate * (0.5 - self.errors / self.slack);
        if quantile <= 0.0 {
            return Some(f64::NEG_INFINITY);
        }
        let held = Some(self.held()).filter(|&held| held >= LEAST_MEMORY)?;
        let mut sorted = Vec::from_iter(self.recent.iter().copied());
        order::by_key(&mut sorted, |row| order::float_key(row.0));
        let mut below = 0.0;
        let reached = sorted.iter().find(|row| {
            below += f64::from(row.1);
            below > quantile * held
        });
        reached.or(sorted.last()).map(|row| row.0)
    }
}

/// The state for costs: a recursive estimate of what to add to the log odds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Shift {
    pub(super) log_odds: f64,
    /// The Fisher information behind the estimate: a sum of p(1 − p) that decays over [`MEMORY`].
    pub(super) information: f64,
}

impl Shift {
    /// The starting calibration has this much information, so that one unusual batch does not undo
    /// it.
    pub(super) const START: Self = Self {
        log_odds: 0.0,
        information: 500.0,
    };
    pub(super) const LARGEST: f64 = 20.0;

    /// Takes one Newton step, from a batch's weighted sums of y − p and of p(1 − p).
    pub(super) fn learn(&mut self, residual: f64, information: f64) {
        let kept = self.information * libm::exp(-information / MEMORY as f64);
        self.information = (kept + information).min(1e100);
        let step = (residual / self.information).clamp(-1.0, 1.0);
        self.log_odds = (self.log_odds + step).clamp(-Self::LARGEST, Self::LARGEST);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Control {
    Debt(Debt),
    Shift(Shift),
}
