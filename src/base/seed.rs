//! Random streams derived from a caller's seed.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, SeedableRng};

/// A stream of random numbers.
///
/// Draws are defined here on the generator's raw output, so that seeded results depend neither on
/// the width of `usize` nor on which features of `rand` another crate turns on.
#[derive(Debug, Clone)]
pub(crate) struct Stream(Xoshiro256PlusPlus);

/// A seed for the part of the work that `path` names: a stage, a fold, a class's first row.
pub(crate) fn derive(seed: u64, path: &[usize]) -> u64 {
    let scramble = |value| Xoshiro256PlusPlus::seed_from_u64(value).next_u64();
    path.iter()
        .fold(scramble(seed), |state, &step| scramble(state ^ step as u64))
}

impl Stream {
    /// The stream for the part of the work that `path` names.
    pub(crate) fn new(seed: u64, path: &[usize]) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(derive(seed, path)))
    }

    /// Uniform on `0..bound`, for a bound above 0. The bias is below `bound / 2^64`.
    #[inline]
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Uniform on [0, 1).
    #[inline]
    pub(crate) fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Moves a uniform sample of `count` values to the front, in random order, and returns it.
    pub(crate) fn choose<'a, T>(&mut self, values: &'a mut [T], count: usize) -> &'a mut [T] {
        for at in 0..count {
            values.swap(at, at + self.below(values.len() - at));
        }
        &mut values[..count]
    }

    pub(crate) fn shuffle<T>(&mut self, values: &mut [T]) {
        self.choose(values, values.len());
    }
}
