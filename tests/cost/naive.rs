//! Costs by their definitions, and the best decisions by trying them all.

use approx::assert_abs_diff_eq;
use counterweight::cost::{BinaryCosts, CostSummary, FalseNegative, FalsePositive};
use proptest::collection::vec;
use proptest::prelude::*;

pub fn costs(false_positive: f64, false_negative: f64) -> BinaryCosts {
    BinaryCosts::new(FalsePositive(false_positive), FalseNegative(false_negative)).unwrap()
}

/// The least of `cost` over every way to give each row one of the actions.
pub fn least_of_all(rows: usize, actions: usize, cost: impl Fn(&[usize]) -> f64) -> f64 {
    let choice = |code: usize| -> Vec<usize> {
        let digit = |row| code / actions.pow(row as u32) % actions;
        (0..rows).map(digit).collect()
    };
    let all = (0..actions.pow(rows as u32)).map(|code| cost(&choice(code)));
    all.fold(f64::INFINITY, f64::min)
}

/// Cases with a probability for each class, and a cost for each class and action.
pub struct Problem<P, C> {
    pub shape: (usize, usize),
    pub weights: Vec<f64>,
    /// By row and class.
    pub p: P,
    /// By row, class and action.
    pub cost: C,
}

impl<P: Fn(usize, usize) -> f64, C: Fn(usize, usize, usize) -> f64> Problem<P, C> {
    /// The expected total when `action` is chosen from the row and its class.
    fn total(&self, action: impl Fn(usize, usize) -> usize) -> f64 {
        let mut total = 0.0;
        for (row, weight) in self.weights.iter().enumerate() {
            for class in 0..self.shape.0 {
                total +=
                    weight * (self.p)(row, class) * (self.cost)(row, class, action(row, class));
            }
        }
        total
    }

    /// Checks that no way of giving `action` to at most `limit` rows beats `chosen`.
    #[track_caller]
    pub fn assert_best(&self, chosen: &[usize], action: usize, limit: usize) {
        let cost = |choice: &[usize]| {
            if choice.iter().filter(|&&given| given == action).count() > limit {
                return f64::INFINITY;
            }
            self.total(|row, _| choice[row])
        };
        let least = least_of_all(chosen.len(), self.shape.1, cost);
        assert_abs_diff_eq!(cost(chosen), least, epsilon = 1e-10);
    }

    #[track_caller]
    pub fn assert_summary(&self, found: CostSummary, chosen: &[usize]) {
        let actions = 0..self.shape.1;
        let total = self.total(|row, _| chosen[row]);
        let constants = actions.clone().map(|action| self.total(|_, _| action));
        let baseline = constants.fold(f64::INFINITY, f64::min);
        let perfect = self.total(|row, class| {
            let cost = |action: &usize| (self.cost)(row, class, *action);
            let cheapest = actions.clone().min_by(|a, b| cost(a).total_cmp(&cost(b)));
            cheapest.unwrap()
        });
        let weight: f64 = self.weights.iter().sum();
        let close = |a: f64, b: f64| assert!((a - b).abs() < 1e-8 * (1.0 + b.abs()), "{a} {b}");
        close(found.total(), total);
        close(found.mean(), total / weight);
        close(found.weight(), weight);
        close(found.baseline(), baseline);
        close(found.perfect(), perfect);
        match found.normalized() {
            Some(value) => close(value, (total - perfect) / (baseline - perfect)),
            None => close(baseline, perfect),
        }
        match found.savings() {
            Some(value) => close(value, 1.0 - total / baseline),
            None => assert!(baseline <= 0.0),
        }
    }
}

pub fn indices<'a>(flags: impl IntoIterator<Item = &'a bool>) -> Vec<usize> {
    flags.into_iter().map(|&flag| usize::from(flag)).collect()
}

/// The probability of class 0 or 1, from that of class 1.
pub fn side(p: f64, class: usize) -> f64 {
    [1.0 - p, p][class]
}

/// Rows of both classes, with tied probabilities and whole weights, so that costs are exact.
#[derive(Debug, Clone)]
pub struct Scored {
    pub y: Vec<bool>,
    pub p: Vec<f64>,
    pub w: Vec<f64>,
}

pub fn scored(most_rows: usize) -> impl Strategy<Value = Scored> {
    vec((any::<bool>(), 0..=8, 1..4), 2..=most_rows).prop_map(|mut rows| {
        (rows[0].0, rows[1].0) = (true, false);
        let columns = |&(y, p, w)| (y, f64::from(p) / 8.0, f64::from(w));
        let (y, p, w) = rows.iter().map(columns).collect();
        Scored { y, p, w }
    })
}

impl Scored {
    /// The total of `cost`, by row and decision, when flagging from `threshold`.
    pub fn total_at(&self, threshold: f64, cost: impl Fn(usize, bool) -> f64) -> f64 {
        let charge = |row| self.w[row] * cost(row, self.p[row] >= threshold);
        (0..self.y.len()).map(charge).sum()
    }

    /// The highest threshold with the least total, and that total.
    pub fn cheapest(&self, cost: impl Fn(usize, bool) -> f64) -> (f64, f64) {
        let candidates = self.p.iter().copied().chain([f64::INFINITY]);
        candidates
            .map(|threshold| (threshold, self.total_at(threshold, &cost)))
            .min_by(|a, b| a.1.partial_cmp(&b.1).unwrap().then(b.0.total_cmp(&a.0)))
            .unwrap()
    }

    pub fn error_cost(&self, alarm: f64, miss: f64) -> impl Fn(usize, bool) -> f64 {
        move |row, flagged| match (self.y[row], flagged) {
            (false, true) => alarm,
            (true, false) => miss,
            _ => 0.0,
        }
    }

    /// Each row as many times as its weight.
    pub fn repeated(&self) -> Self {
        let rows = (0..self.y.len()).flat_map(|row| vec![row; self.w[row] as usize]);
        let (y, p, w) = rows.map(|row| (self.y[row], self.p[row], 1.0)).collect();
        Self { y, p, w }
    }

    pub fn weight(&self) -> f64 {
        self.w.iter().sum()
    }
}
