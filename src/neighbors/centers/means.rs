//! The weighted mean of each cluster's points.

use crate::neighbors::lanes::{Kernel, Lanes};

/// Sets `centers`, which are all 0, to the means of the `points` that are `assigned` to them.
///
/// It sums the differences from each cluster's first point, so a large offset costs no precision
/// and a constant column stays exact.
pub(super) struct Means<'a> {
    pub(super) points: &'a [f64],
    pub(super) assigned: &'a [usize],
    /// One for each point, or empty if all are 1.
    pub(super) weights: &'a [f64],
    pub(super) centers: &'a mut [f64],
    pub(super) columns: usize,
}

impl Kernel for Means<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        let columns = self.columns;
        let mut anchors: Vec<(&[f64], f64)> = vec![(&[], 0.0); self.centers.len() / columns];
        let points = self.points.chunks_exact(columns).zip(self.assigned);
        for (at, (point, &cluster)) in points.enumerate() {
            let weight = self.weights.get(at).copied().unwrap_or(1.0);
            let (anchor, total) = &mut anchors[cluster];
            if anchor.is_empty() {
                *anchor = point;
            }
            *total += weight;
            // In fours, because the compiler's own vector loop starts only at longer rows than
            // most.
            let (sums, last_sums) =
                self.centers[cluster * columns..][..columns].as_chunks_mut::<4>();
            let ((values, last_values), (firsts, last_firsts)) =
                (point.as_chunks::<4>(), anchor[..columns].as_chunks::<4>());
            for ((sums, values), firsts) in sums.iter_mut().zip(values).zip(firsts) {
                *sums = std::array::from_fn(|at| sums[at] + weight * (values[at] - firsts[at]));
            }
            for ((sum, value), first) in last_sums.iter_mut().zip(last_values).zip(last_firsts) {
                *sum += weight * (value - first);
            }
        }
        for (center, (anchor, total)) in self.centers.chunks_exact_mut(columns).zip(anchors) {
            for (value, first) in center.iter_mut().zip(anchor) {
                *value = first + *value / total;
            }
        }
    }
}
