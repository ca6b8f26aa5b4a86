//! The few vector operations that the kernels need, and the one place that knows `fearless_simd`.

/// An instruction set. Every method is exact or correctly rounded, so all sets agree.
pub(super) trait Lanes: Copy {
    /// The number of `i32` in [`Ints`](Self::Ints): 4, 8 or 16.
    const WIDTH: usize;
    type Ints: Copy;
    /// Eight `f64`.
    type Reals: Copy;

    fn splat(self, value: i32) -> Self::Ints;
    /// The first [`WIDTH`](Self::WIDTH) values.
    fn load(self, values: &[i32]) -> Self::Ints;
    fn store(self, ints: Self::Ints, values: &mut [i32]);
    /// `sum + a · b`, where each lane of `a` and `b` holds two `i16`.
    fn add_dot(self, sum: Self::Ints, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn add(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn shift_left(self, ints: Self::Ints, bits: u32) -> Self::Ints;
    /// `marks` with `bit` set in each lane where `value` reaches either of the `floors`.
    fn mark(
        self,
        marks: Self::Ints,
        bit: i32,
        value: Self::Ints,
        floors: [Self::Ints; 2],
    ) -> Self::Ints;
    /// A bit for each lane that is not 0.
    fn nonzero(self, ints: Self::Ints) -> u64;

    fn reals(self, values: &[f64; 8]) -> Self::Reals;
    fn to_array(self, reals: Self::Reals) -> [f64; 8];
    /// `values − origin`.
    fn offset(self, values: Self::Reals, origin: f64) -> Self::Reals;
    /// How far `point` lies outside each interval from `low` to `high`.
    fn outside(self, low: Self::Reals, high: Self::Reals, point: f64) -> Self::Reals;
    /// `sum + (difference × scale)²`, rounded after each operation.
    fn add_square(self, sum: Self::Reals, difference: Self::Reals, scale: f64) -> Self::Reals;
    /// The high half of each value's bits, with its position in place of the lowest four.
    fn keys(self, values: [Self::Reals; 2]) -> [u32; 16];
    /// The least of `key − floor`, which wraps for a key below `floor`.
    fn least_above(self, keys: &[u32; 16], floor: u32) -> u32;
}

/// Work that is compiled once for each instruction set. `run` and all that it calls in its loops
/// must be `#[inline(always)]`, or they are compiled for the baseline.
pub(super) trait Kernel {
    type Output;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Debug, Clone, Copy)]
pub(super) enum Level {
    #[cfg(any(test, not(feature = "simd")))]
    Portable,
    #[cfg(feature = "simd")]
    Detected(fearless_simd::Level),
}

impl Level {
    pub(super) fn best() -> Self {
        #[cfg(feature = "simd")]
        return Self::Detected(fearless_simd::Level::new());
        #[cfg(not(feature = "simd"))]
        Self::Portable
    }

    #[cfg(test)]
    pub(super) fn all() -> Vec<Self> {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        let lower = {
            use fearless_simd::{Level, Simd};
            let best = Level::new();
            [
                best.as_sse2().map(Simd::level),
                best.as_sse4_2().map(Simd::level),
                best.as_avx512().and(best.as_avx2()).map(Simd::level),
            ]
            .map(|level| level.map(Self::Detected))
        };
        #[cfg(not(all(feature = "simd", target_arch = "x86_64")))]
        let lower: [Option<Self>; 0] = [];
        let lower = lower.into_iter().flatten();
        lower.chain([Self::Portable, Self::best()]).collect()
    }

    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            #[cfg(any(test, not(feature = "simd")))]
            Self::Portable => kernel.run(portable::Portable),
            #[cfg(feature = "simd")]
            Self::Detected(level) => {
                fearless_simd::dispatch!(level, simd => kernel.run(detected::Detected(simd)))
            }
        }
    }
}

#[cfg(feature = "simd")]
mod detected {
    use fearless_simd::prelude::*;
    use fearless_simd::{f64x8, u32x16};

    #[derive(Clone, Copy)]
    pub(super) struct Detected<S>(pub(super) S);

    impl<S: Simd> super::Lanes for Detected<S> {
        const WIDTH: usize = S::i32s::LEN;
        type Ints = S::i32s;
        type Reals = f64x8<S>;

        #[inline(always)]
        fn splat(self, value: i32) -> S::i32s {
            S::i32s::splat(self.0, value)
        }

        #[inline(always)]
        fn load(self, values: &[i32]) -> S::i32s {
            S::i32s::from_slice(self.0, &values[..Self::WIDTH])
        }

        #[inline(always)]
        fn store(self, ints: S::i32s, values: &mut [i32]) {
            ints.store_slice(&mut values[..Self::WIDTH]);
        }

        #[inline(always)]
        fn add_dot(self, sum: S::i32s, a: S::i32s, b: S::i32s) -> S::i32s {
            let (a, b): (S::i16s, S::i16s) = (a.bitcast(), b.bitcast());
            sum + a.pairwise_dot_product(b)
        }

        #[inline(always)]
        fn add(self, a: S::i32s, b: S::i32s) -> S::i32s {
            a + b
        }

        #[inline(always)]
        fn shift_left(self, ints: S::i32s, bits: u32) -> S::i32s {
            ints << bits
        }

        #[inline(always)]
        fn mark(self, marks: S::i32s, bit: i32, value: S::i32s, [a, b]: [S::i32s; 2]) -> S::i32s {
            a.min(b).simd_gt(value).select(marks, marks | bit)
        }

        #[inline(always)]
        fn nonzero(self, ints: S::i32s) -> u64 {
            (!ints.simd_eq(0)).to_bitmask()
        }

        #[inline(always)]
        fn reals(self, values: &[f64; 8]) -> f64x8<S> {
            f64x8::from_slice(self.0, values)
        }

        #[inline(always)]
        fn to_array(self, reals: f64x8<S>) -> [f64; 8] {
            reals.into()
        }

        #[inline(always)]
        fn offset(self, values: f64x8<S>, origin: f64) -> f64x8<S> {
            values - origin
        }

        #[inline(always)]
        fn outside(self, low: f64x8<S>, high: f64x8<S>, point: f64) -> f64x8<S> {
            low.max(high.min(point)) - point
        }

        #[inline(always)]
        fn add_square(self, sum: f64x8<S>, difference: f64x8<S>, scale: f64) -> f64x8<S> {
            let scaled = difference * scale;
            sum + scaled * scaled
        }

        #[inline(always)]
        fn keys(self, values: [f64x8<S>; 2]) -> [u32; 16] {
            let (a, b): (u32x16<S>, u32x16<S>) = (values[0].bitcast(), values[1].bitcast());
            let high = if cfg!(target_endian = "little") {
                a.unzip_high(b)
            } else {
                a.unzip_low(b)
            };
            let positions = u32x16::from_fn(self.0, |lane| lane as u32);
            (high & !15 | positions).into()
        }

        #[inline(always)]
        fn least_above(self, keys: &[u32; 16], floor: u32) -> u32 {
            (u32x16::from_slice(self.0, keys) - floor).reduce_min()
        }
    }
}

#[cfg(any(test, not(feature = "simd")))]
mod portable {
    use std::array::from_fn;

    #[derive(Clone, Copy)]
    pub(super) struct Portable;

    impl super::Lanes for Portable {
        const WIDTH: usize = 4;
        type Ints = [i32; 4];
        type Reals = [f64; 8];

        #[inline(always)]
        fn splat(self, value: i32) -> [i32; 4] {
            [value; 4]
        }

        #[inline(always)]
        fn load(self, values: &[i32]) -> [i32; 4] {
            from_fn(|i| values[i])
        }

        #[inline(always)]
        fn store(self, ints: [i32; 4], values: &mut [i32]) {
            values[..4].copy_from_slice(&ints);
        }

        #[inline(always)]
        fn add_dot(self, sum: [i32; 4], a: [i32; 4], b: [i32; 4]) -> [i32; 4] {
            let low = |pair: i32| i32::from(pair as i16);
            from_fn(|i| sum[i] + low(a[i]) * low(b[i]) + (a[i] >> 16) * (b[i] >> 16))
        }

        #[inline(always)]
        fn add(self, a: [i32; 4], b: [i32; 4]) -> [i32; 4] {
            from_fn(|i| a[i] + b[i])
        }

        #[inline(always)]
        fn shift_left(self, ints: [i32; 4], bits: u32) -> [i32; 4] {
            from_fn(|i| ints[i] << bits)
        }

        #[inline(always)]
        fn mark(
            self,
            marks: [i32; 4],
            bit: i32,
            value: [i32; 4],
            [a, b]: [[i32; 4]; 2],
        ) -> [i32; 4] {
            from_fn(|i| marks[i] | bit & -i32::from((value[i] >= a[i]) | (value[i] >= b[i])))
        }

        #[inline(always)]
        fn nonzero(self, ints: [i32; 4]) -> u64 {
            (0..4).fold(0, |bits, i| bits | u64::from(ints[i] != 0) << i)
        }

        #[inline(always)]
        fn reals(self, values: &[f64; 8]) -> [f64; 8] {
            *values
        }

        #[inline(always)]
        fn to_array(self, reals: [f64; 8]) -> [f64; 8] {
            reals
        }

        #[inline(always)]
        fn offset(self, values: [f64; 8], origin: f64) -> [f64; 8] {
            from_fn(|i| values[i] - origin)
        }

        #[inline(always)]
        fn outside(self, low: [f64; 8], high: [f64; 8], point: f64) -> [f64; 8] {
            from_fn(|i| low[i].max(high[i].min(point)) - point)
        }

        #[inline(always)]
        fn add_square(self, sum: [f64; 8], difference: [f64; 8], scale: f64) -> [f64; 8] {
            from_fn(|i| sum[i] + (difference[i] * scale) * (difference[i] * scale))
        }

        #[inline(always)]
        fn keys(self, values: [[f64; 8]; 2]) -> [u32; 16] {
            from_fn(|i| (values.as_flattened()[i].to_bits() >> 32) as u32 & !15 | i as u32)
        }

        #[inline(always)]
        fn least_above(self, keys: &[u32; 16], floor: u32) -> u32 {
            keys.iter()
                .map(|key| key.wrapping_sub(floor))
                .fold(u32::MAX, u32::min)
        }
    }
}
