//! A running weighted mean and variance.

/// West's update. It works on shares of the weight so far, so weights of any scale are safe, and
/// equal values give exactly that mean and no variance.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Moments {
    pub(super) mass: f64,
    pub(super) mean: f64,
    /// The mean squared deviation.
    pub(super) variance: f64,
}

impl Moments {
    #[inline]
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        if weight > 0.0 {
            let mass = self.mass + weight;
            let (old, new, step) = (self.mass / mass, weight / mass, value - self.mean);
            self.variance = old * (self.variance + new * step * step);
            // Stepping from the heavier side keeps a small mean accurate after a large value.
            self.mean = if new < old {
                self.mean + new * step
            } else {
                value - old * step
            };
            self.mass = mass;
        }
    }

    /// The moments of (value, weight) pairs.
    pub(super) fn of(pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut moments = Self::default();
        pairs.for_each(|(value, weight)| moments.add(value, weight));
        moments
    }
}
