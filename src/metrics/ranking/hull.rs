//! The convex hull of the ROC curve.

use super::Ranking;
use crate::base::float::power_of_two_below;
use crate::base::ties::{ScoreGroup, SortedScores};

impl Ranking {
    /// The ranking whose ROC curve is the convex hull of this one's.
    ///
    /// It keeps only the corners: the thresholds that are cheapest for some costs and prevalence.
    /// The rows between two corners become one tie, at the lowest of their scores. The corners are
    /// fitted to these rows, so the hull's areas are optimistic, and its AUC has no interval.
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// let ranking = Ranking::new(&[1, 0, 1, 0], &[0.9, 0.7, 0.5, 0.3], &1)?;
    /// let hull = ranking.convex_hull();
    /// assert_eq!(hull.roc_curve().thresholds(), [f64::INFINITY, 0.9, 0.5, 0.3]);
    /// assert_eq!((ranking.roc_auc(), hull.roc_auc()), (0.75, 0.875));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    #[must_use]
    pub fn convex_hull(&self) -> Self {
        let mut edges: Vec<ScoreGroup> = Vec::new();
        for mut edge in self.groups() {
            while let Some(last) = edges.pop_if(|last| !is_steeper(last, &edge)) {
                edge.positives += last.positives;
                edge.negatives += last.negatives;
            }
            edges.push(edge);
        }
        let cause = "a hull's corners were fitted to these rows, which raises its AUC, so take the \
                     interval of the ranking itself";
        Self {
            no_variance: Some(cause),
            ..self.rearranged(SortedScores::from_groups(&edges))
        }
    }
}

/// Whether the ROC curve rises more steeply across `first` than across `second`.
fn is_steeper(first: &ScoreGroup, second: &ScoreGroup) -> bool {
    // Each class has its own unit, since their weights may differ by more than `f64` can span.
    let scaled = |a: f64, b: f64| [a, b].map(|mass| mass / power_of_two_below(a + b));
    let [rise, next_rise] = scaled(first.positives, second.positives);
    let [run, next_run] = scaled(first.negatives, second.negatives);
    rise * next_run > next_rise * run
}
