//! Scales the penalty of each sparse column by how well its presence separates two classes.
//!
//! Most of the thousands of words in a text are noise, and a penalty that is strong enough for them
//! is too strong for the few that mark a rare class. The naive Bayes log-count ratio tells the two
//! apart before the fit. Dividing a penalty by s² is the same as multiplying the feature by s.

/// The factor on the penalty of a column that is equally frequent in both classes.
const UNINFORMATIVE: f64 = 8.0;

/// The factor on a column's penalty. `present` is the weight of each class's rows that have a value
/// in the column, and `totals` is the weight of all its rows.
pub(super) fn penalty_factor(present: [f64; 2], totals: [f64; 2]) -> f64 {
    let (smaller, larger) = (totals[0].min(totals[1]), totals[0].max(totals[1]));
    let smoothing = (0.1 / smaller + 1.0 / larger).min(1.0);
    let [first, second] = [0, 1].map(|class| present[class] / totals[class] + smoothing);
    let log_ratio = (second / first).ln().abs();
    // Presence says little about a column that most rows have: its values may still matter.
    let rarity = (totals[0] + totals[1]) / (present[0] + present[1]);
    (UNINFORMATIVE / (1.0 + 2.0 * log_ratio).powi(2)).min(rarity)
}
