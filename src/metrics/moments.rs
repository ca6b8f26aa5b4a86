//! A running weighted mean, and the variance about it.
//!
//! West's update works on shares of the weight so far, so weights of any scale are safe, and equal
//! values give exactly that mean and no variance.

/// A weighted mean, and the weight behind it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Mean {
    pub(super) mass: f64,
    pub(super) value: f64,
}

impl Mean {
    #[inline]
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        if weight > 0.0 {
            let mass = self.mass + weight;
            let (old, new, step) = (self.mass / mass, weight / mass, value - self.value);
            // Starting from the heavier of the two keeps a small mean accurate after a large value.
            self.value = if new < old {
                self.value + new * step
            } else {
                value - old * step
            };
            self.mass = mass;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.add(other.value, other.mass);
    }
}

/// The mean of (value, weight) pairs, or 0 if they have no weight.
pub(super) fn mean(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut mean = Mean::default();
    pairs.for_each(|(value, weight)| mean.add(value, weight));
    mean.value
}

/// The mean squared deviation of (value, weight) pairs.
pub(super) fn variance(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut mean, mut variance) = (Mean::default(), 0.0);
    for (value, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
        let (before, step) = (mean.mass, value - mean.value);
        mean.add(value, weight);
        variance = before / mean.mass * (variance + weight / mean.mass * step * step);
    }
    variance
}
