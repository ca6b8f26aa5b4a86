//! The saved form of an [`Adaptive`](super::Adaptive), and the checks on loading it.

use serde::{Deserialize, Serialize};

use super::control::{self, Debt, MEMORY, Shift};
use super::record::{MOST_POINTS, Record};
use crate::base::stored::{Exact, versioned};
use crate::policy::Policy;
use crate::{Error, Label, Result};

versioned! {
    #[versions(1..=1)]
    pub(super) struct Adaptive<L: Label> {
        start: Policy<L>,
        control: Control,
        budget: Option<u64>,
        /// The rows decided, flagged, turned away, and flagged before any was left unflagged.
        rows: [Exact; 4],
        /// TP, FP, FN and TN.
        cells: [Exact; 4],
        batches: u64,
        history: Vec<[Exact; 6]>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Control {
    Debt {
        errors: Exact,
        slack: Exact,
        unit: Exact,
        carried: Exact,
        recent: Vec<(Exact, u32)>,
    },
    Shift {
        log_odds: Exact,
        information: Exact,
    },
}

impl<L: Label> From<super::Adaptive<L>> for Adaptive<L> {
    fn from(live: super::Adaptive<L>) -> Self {
        let Record {
            decided,
            turned_away,
            flagged_early,
            cells,
            history,
            batches,
        } = live.record;
        Self {
            version: 1,
            start: live.start,
            control: match live.control {
                control::Control::Debt(debt) => Control::Debt {
                    errors: Exact(debt.errors),
                    slack: Exact(debt.slack),
                    unit: Exact(debt.unit),
                    carried: Exact(debt.carried),
                    recent: debt
                        .recent
                        .iter()
                        .map(|row| (Exact(row.0), row.1))
                        .collect(),
                },
                control::Control::Shift(shift) => Control::Shift {
                    log_odds: Exact(shift.log_odds),
                    information: Exact(shift.information),
                },
            },
            // TOML has no larger integer.
            budget: live
                .budget
                .map(|budget| (budget as u64).min(i64::MAX as u64)),
            rows: [decided[0], decided[1], turned_away, flagged_early].map(Exact),
            cells: cells.map(Exact),
            batches,
            history: history.iter().map(|point| point.map(Exact)).collect(),
        }
    }
}

impl<L: Label> TryFrom<Adaptive<L>> for super::Adaptive<L> {
    type Error = Error;

    fn try_from(stored: Adaptive<L>) -> Result<Self> {
        let mut live = Self::new(stored.start)?;
        let within = |value: Exact, least: f64, most: f64| (least..=most).contains(&value.0);
        let damaged = |argument| {
            Error::parameter(
                argument,
                format_args!("damaged"),
                "the state of its rule, within range",
            )
        };
        live.control = match (stored.control, &live.control) {
            (
                Control::Debt {
                    errors,
                    slack,
                    unit,
                    carried,
                    recent,
                },
                control::Control::Debt(_),
            ) if within(slack, 1.0, 1e15)
                && within(errors, Debt::least(slack.0), 1e100)
                && within(unit, 1.0, 1e6)
                && within(carried, 0.0, 1.0)
                && recent.len() <= MEMORY + 1
                && recent
                    .iter()
                    .all(|row| within(row.0, -1.0, 1.0) && row.1 > 0) =>
            {
                let recent = recent.iter().map(|row| (row.0.0, row.1)).collect();
                control::Control::Debt(Debt {
                    errors: errors.0,
                    slack: slack.0,
                    unit: unit.0,
                    carried: carried.0,
                    recent,
                })
            }
            (
                Control::Shift {
                    log_odds,
                    information,
                },
                control::Control::Shift(_),
            ) if within(log_odds, -Shift::LARGEST, Shift::LARGEST)
                && within(information, 1.0, 1e100) =>
            {
                control::Control::Shift(Shift {
                    log_odds: log_odds.0,
                    information: information.0,
                })
            }
            _ => return Err(damaged("control")),
        };
        let mut counts = stored
            .rows
            .iter()
            .chain(&stored.cells)
            .chain(stored.history.iter().flatten());
        if stored.history.len() > MOST_POINTS || !counts.all(|&count| within(count, 0.0, 1e100)) {
            return Err(damaged("rows"));
        }
        let [rows, flagged, turned_away, flagged_early] = stored.rows.map(|count| count.0);
        live.record = Record {
            decided: [rows, flagged],
            turned_away,
            flagged_early,
            cells: stored.cells.map(|count| count.0),
            history: stored
                .history
                .iter()
                .map(|point| point.map(|count| count.0))
                .collect(),
            batches: stored.batches,
        };
        live.budget = stored
            .budget
            .map(|budget| budget.try_into().unwrap_or(usize::MAX));
        live.threshold = live.find_threshold();
        Ok(live)
    }
}
