//! The least cost that a ranking allows, across all costs and prevalences.

use crate::Result;
use crate::base::input;
use crate::metrics::Ranking;

/// A cost curve: what a ranking costs at its best threshold, for any costs and any prevalence.
///
/// Costs and prevalence matter only through one number from 0 to 1, the
/// [probability cost](super::BinaryCosts::probability_cost) `x`. A threshold with a false negative
/// rate `FNR` and a false positive rate `FPR` has an expected cost of
///
/// ```text
/// x FNR + (1 − x) FPR
/// ```
///
/// as a share of the cost of getting every case wrong. The curve is the least of these lines. A
/// constant decision costs `min(x, 1 − x)`, so the model is of use where the curve is below that.
/// Each threshold is chosen on the ranked rows themselves, which is optimistic if there are few.
///
/// From Drummond and Holte (2006), *Cost curves: An improved method for visualizing classifier
/// performance*.
///
/// ```
/// use counterweight::cost::{BinaryCosts, CostCurve, FalseNegative, FalsePositive};
/// use counterweight::metrics::Ranking;
///
/// let curve = CostCurve::new(&Ranking::new(&[0, 1, 0, 1], &[0.1, 0.3, 0.6, 0.9], &1)?);
/// assert_eq!(curve.points().collect::<Vec<_>>(), [(0.0, 0.0), (0.5, 0.25), (1.0, 0.0)]);
///
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
/// let x = costs.probability_cost(0.25)?;
/// assert_eq!((x, curve.cost_at(x)?, curve.threshold_at(x)?), (0.75, 0.125, 0.3));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct CostCurve {
    /// One for each vertex of the ROC convex hull, from flagging nothing to flagging everything.
    lines: Vec<CostLine>,
    /// For each line, the probability cost at which the next one takes over; 1 for the last.
    ends: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct CostLine {
    threshold: f64,
    false_negative_rate: f64,
    false_positive_rate: f64,
}

impl CostLine {
    fn at(&self, x: f64) -> f64 {
        x * self.false_negative_rate + (1.0 - x) * self.false_positive_rate
    }
}

impl CostCurve {
    /// The curve of a ranking, which brings any sample weights with it.
    pub fn new(ranking: &Ranking) -> Self {
        let hull = ranking.convex_hull();
        let lines: Vec<CostLine> = hull
            .thresholds()
            .map(|(threshold, counts)| CostLine {
                threshold,
                false_negative_rate: counts.false_negatives() / counts.positives(),
                false_positive_rate: counts.false_positives() / counts.negatives(),
            })
            .collect();
        let crossings = lines.windows(2).scan(0.0_f64, |end, pair| {
            let added_errors = pair[1].false_positive_rate - pair[0].false_positive_rate;
            let removed_errors = pair[0].false_negative_rate - pair[1].false_negative_rate;
            // Where rounding makes two lines the same, the second gets no stretch of its own.
            if added_errors + removed_errors > 0.0 {
                *end = (added_errors / (added_errors + removed_errors)).clamp(*end, 1.0);
            }
            Some(*end)
        });
        let ends = crossings.chain([1.0]).collect();
        Self { lines, ends }
    }

    /// The corners of the curve as (probability cost, cost), from (0, 0) to (1, 0). It is straight
    /// between them.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let mut previous = 0.0;
        let corners = self.lines.iter().zip(&self.ends).filter(move |&(_, &end)| {
            let is_new = previous < end && end < 1.0;
            previous = end;
            is_new
        });
        let corners = corners.map(|(line, &end)| (end, line.at(end)));
        [(0.0, 0.0)].into_iter().chain(corners).chain([(1.0, 0.0)])
    }

    /// The height of the curve at a probability cost.
    ///
    /// # Errors
    ///
    /// If `probability_cost` is outside [0, 1].
    pub fn cost_at(&self, probability_cost: f64) -> Result<f64> {
        Ok(self.line_at(probability_cost)?.at(probability_cost))
    }

    /// The threshold that is cheapest at a probability cost: the highest on a tie, and +∞ if it is
    /// best to flag nothing.
    ///
    /// # Errors
    ///
    /// If `probability_cost` is outside [0, 1].
    pub fn threshold_at(&self, probability_cost: f64) -> Result<f64> {
        Ok(self.line_at(probability_cost)?.threshold)
    }

    /// The area under the curve: the cost to expect if every probability cost is equally likely.
    /// It is 0 for a perfect ranking and 1/4 for a useless one.
    pub fn area(&self) -> f64 {
        let edges = self.points().zip(self.points().skip(1));
        edges.map(|(a, b)| (b.0 - a.0) * (a.1 + b.1) / 2.0).sum()
    }

    fn line_at(&self, x: f64) -> Result<&CostLine> {
        input::unit_closed("probability_cost", x)?;
        Ok(&self.lines[self.ends.partition_point(|&end| end < x)])
    }
}
