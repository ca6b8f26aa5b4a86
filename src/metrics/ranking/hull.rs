//! The convex hull of the ROC curve.

use super::{Level, Ranking};
use crate::metrics::scale;

impl Ranking {
    /// The ranking whose ROC curve is the convex hull of this one's.
    ///
    /// It keeps only the corners: the thresholds that are cheapest for some costs and prevalence.
    /// The rows between two corners become one tie, at the lowest of their scores. The corners are
    /// fitted to these rows, so the hull's areas and intervals are optimistic.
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
        let direction = |level: &Level| {
            let unit = scale::unit(level.positives + level.negatives);
            (level.positives / unit, level.negatives / unit)
        };
        let is_steeper = |first: &Level, second: &Level| {
            let ((rise, run), (next_rise, next_run)) = (direction(first), direction(second));
            rise * next_run > next_rise * run
        };
        let mut edges: Vec<Level> = Vec::new();
        for mut edge in self.levels.iter().copied() {
            while let Some(last) = edges.pop_if(|last| !is_steeper(last, &edge)) {
                edge.positives += last.positives;
                edge.negatives += last.negatives;
            }
            edges.push(edge);
        }
        Self::from_levels(edges, self.sample_sizes)
    }
}
