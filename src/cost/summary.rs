//! What a set of decisions costs, beside the best that a constant and an oracle could do.

use std::fmt;

use crate::base::{float, table};
use crate::{Error, Result};

/// The realised or expected cost of a set of decisions.
///
/// A total says little alone, so two reference costs come with it: the
/// [`baseline`](Self::baseline), which needs no model, and the [`perfect`](Self::perfect) cost,
/// which no model can beat.
///
/// ```
/// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
///
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
/// let y = ["ok", "ok", "ok", "ok", "fraud"];
/// let cost = costs.realized_cost(&y, &[false, false, false, true, true], &"fraud")?;
///
/// assert_eq!((cost.total(), cost.mean()), (1.0, 0.2));
/// // Flagging every row would cost 4, and flagging none 9.
/// assert_eq!(cost.baseline(), 4.0);
/// assert_eq!((cost.normalized(), cost.savings()), (Some(0.25), Some(0.75)));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CostSummary {
    total: f64,
    mean: f64,
    weight: f64,
    baseline: f64,
    perfect: f64,
    normalized: Option<f64>,
    savings: Option<f64>,
}

impl CostSummary {
    /// The sum of the rows' costs, each times its weight. A net benefit is negative.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The mean cost of a row: [`total`](Self::total) over [`weight`](Self::weight).
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The sum of the sample weights, or the number of rows if there were none.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The total of the best constant decision: the cheapest way to treat every row alike.
    pub fn baseline(&self) -> f64 {
        self.baseline
    }

    /// The total if every row's class were known. It is 0 when correct decisions cost nothing.
    pub fn perfect(&self) -> f64 {
        self.perfect
    }

    /// `(total − perfect) / (baseline − perfect)`: 0 is perfect, 1 is no better than a constant
    /// decision, and more is worse. When correct decisions cost nothing it is `total / baseline`.
    ///
    /// It does not change with the unit of the costs, or when a constant is added to all the costs
    /// of a class. It is `None` if a constant decision is already perfect.
    pub fn normalized(&self) -> Option<f64> {
        self.normalized
    }

    /// `(baseline − total) / baseline`: the share of the baseline's cost that the decisions avoid.
    /// It is negative if they cost more, and `None` unless the baseline is above 0.
    pub fn savings(&self) -> Option<f64> {
        self.savings
    }
}

impl fmt::Display for CostSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |(name, value): (&str, Option<f64>)| {
            let number = value.map(|value| table::number(f, value));
            vec![name.into(), number.unwrap_or_else(|| "undefined".into())]
        };
        let rows = [
            ("total cost", Some(self.total)),
            ("mean cost", Some(self.mean)),
            ("baseline total", Some(self.baseline)),
            ("perfect total", Some(self.perfect)),
            ("normalised cost", self.normalized),
            ("savings", self.savings),
        ];
        let rows = rows.map(row);
        table::write(f, &rows)
    }
}

/// The cost of one way of deciding.
#[derive(Debug, Clone, Copy, Default)]
struct CostAndRegret {
    cost: f64,
    /// The excess over perfect decisions, summed apart so that it never comes from a cancellation.
    regret: f64,
}

impl CostAndRegret {
    #[inline]
    fn add(&mut self, mass: f64, cost: f64, least: f64) {
        self.cost += mass * cost;
        self.regret += mass * (cost - least);
    }
}

/// The sums behind a [`CostSummary`].
#[derive(Debug, Clone)]
pub(super) struct Ledger {
    weight: f64,
    unit: f64,
    perfect: f64,
    decided: CostAndRegret,
    constants: Vec<CostAndRegret>,
}

impl Ledger {
    /// For rows whose total `weight` is above 0.
    pub(super) fn new(actions: usize, weight: f64) -> Self {
        Self {
            weight,
            unit: float::power_of_two_below(weight),
            perfect: 0.0,
            decided: CostAndRegret::default(),
            constants: vec![CostAndRegret::default(); actions],
        }
    }

    /// A weight as the `add` methods take it: scaled so that no product leaves the range of `f64`.
    #[inline]
    pub(super) fn mass(&self, weight: f64) -> f64 {
        weight * self.unit.recip()
    }

    /// Adds `mass` of cases to the baseline and perfect costs. `least` is the least of their
    /// `costs`.
    #[inline]
    pub(super) fn add_cases(&mut self, mass: f64, costs: &[f64], least: f64) {
        self.perfect += mass * least;
        for (constant, &cost) in self.constants.iter_mut().zip(costs) {
            constant.add(mass, cost, least);
        }
    }

    /// Charges `mass` of cases for an action.
    #[inline]
    pub(super) fn add_decisions(&mut self, mass: f64, cost: f64, least: f64) {
        self.decided.add(mass, cost, least);
    }

    /// Both, for cases that cost `costs[0]` if left and `costs[1]` if flagged.
    #[inline]
    pub(super) fn add_binary(&mut self, mass: f64, costs: [f64; 2], flagged: bool) {
        let least = costs[0].min(costs[1]);
        self.add_cases(mass, &costs, least);
        self.add_decisions(mass, costs[usize::from(flagged)], least);
    }

    /// Adds a ledger of other rows that started as a copy of this one.
    pub(super) fn merge(mut self, other: &Self) -> Self {
        self.perfect += other.perfect;
        let constants = self.constants.iter_mut().zip(&other.constants);
        for (sum, part) in constants.chain([(&mut self.decided, &other.decided)]) {
            sum.cost += part.cost;
            sum.regret += part.regret;
        }
        self
    }

    pub(super) fn finish(&self) -> Result<CostSummary> {
        let least = |part: fn(&CostAndRegret) -> f64| {
            let values = self.constants.iter().map(part);
            values.fold(f64::INFINITY, f64::min)
        };
        let (baseline, CostAndRegret { cost, regret }) =
            (least(|charge| charge.cost), self.decided);
        let summary = CostSummary {
            total: cost * self.unit,
            mean: cost / (self.weight / self.unit),
            weight: self.weight,
            baseline: baseline * self.unit,
            perfect: self.perfect * self.unit,
            normalized: float::ratio(regret, least(|charge| charge.regret)),
            savings: float::ratio(baseline - cost, baseline),
        };
        let totals = [summary.total, summary.baseline, summary.perfect];
        if totals.iter().all(|total| total.is_finite()) {
            Ok(summary)
        } else {
            Err(Error::OutOfRange {
                quantity: "the total cost",
                remedy: "scale the costs or the weights down",
            })
        }
    }
}
