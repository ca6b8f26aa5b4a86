//! Normal noise that keeps a value within its column's range.

use crate::Float;
use crate::base::seed::Stream;

/// The noise of one column.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::resampling) struct Noise {
    pub(in crate::resampling) deviation: f64,
    pub(in crate::resampling) low: f64,
    pub(in crate::resampling) high: f64,
}

/// Adds to each cell of `row` the noise of its column.
#[inline]
pub(super) fn add<F: Float>(noise: &[Noise], stream: &mut Stream, row: &mut [F]) {
    for (cells, noise) in row.chunks_mut(2).zip(noise.chunks(2)) {
        for (cell, (noise, z)) in cells.iter_mut().zip(noise.iter().zip(normal_pair(stream))) {
            *cell = F::from_f64(noise.moved(cell.to_f64(), z));
        }
    }
}

impl Noise {
    /// A value that leaves the range is reflected back, because clipping would pile rows up at the
    /// boundary. An outlier lies outside the range already, and stays as it is.
    #[inline]
    fn moved(&self, value: f64, z: f64) -> f64 {
        let (range, moved) = (self.low..=self.high, value + self.deviation * z);
        if !range.contains(&value) {
            return value;
        }
        if range.contains(&moved) {
            return moved;
        }
        let width = self.high - self.low;
        let past = libm::fmod((moved - self.low).abs(), 2.0 * width);
        if past.is_nan() {
            // An overflow must not pass for a missing value.
            return f64::INFINITY;
        }
        let folded = if past > width {
            2.0 * width - past
        } else {
            past
        };
        (self.low + folded).clamp(self.low, self.high)
    }
}

/// Two independent standard normal draws, by Marsaglia's polar method. The last bit of `std`'s
/// logarithm depends on the processor, and `rand_distr` may use that one.
fn normal_pair(stream: &mut Stream) -> [f64; 2] {
    loop {
        let (u, v) = (2.0 * stream.unit() - 1.0, 2.0 * stream.unit() - 1.0);
        let squared = u * u + v * v;
        if squared > 0.0 && squared < 1.0 {
            let factor = (-2.0 * libm::log(squared) / squared).sqrt();
            return [u * factor, v * factor];
        }
    }
}
