//! The operations in the vector instructions that the processor has.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, f64x8, u32x16};

use super::Kernel;

/// Runs `kernel` with AVX-512, AVX2 or SSE2. `dispatch!` would also compile it for SSE4.2, which adds
/// much to the build and serves few processors.
#[cfg(target_arch = "x86_64")]
pub(super) fn run<K: Kernel>(level: Level, kernel: K) -> K::Output {
    match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
        (Some(simd), ..) => run_with(simd, kernel),
        (_, Some(simd), _) => run_with(simd, kernel),
        (.., simd) => run_with(simd.expect("x86-64 has SSE2"), kernel),
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn run<K: Kernel>(level: Level, kernel: K) -> K::Output {
    fearless_simd::dispatch!(level, simd => run_with(simd, kernel))
}

#[inline(always)]
fn run_with<K: Kernel>(simd: impl Simd, kernel: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        || kernel.run(Detected(simd)),
    )
}

#[derive(Clone, Copy)]
struct Detected<S>(S);

impl<S: Simd> super::Lanes for Detected<S> {
    const WIDTH: usize = S::i32s::LEN;
    type Ints = S::i32s;
    type Reals = f64x8<S>;
    type Singles = f32x16<S>;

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
    fn add_pairs(self, a: S::i32s, b: S::i32s) -> S::i32s {
        let (a, b): (S::i16s, S::i16s) = (a.bitcast(), b.bitcast());
        (a + b).bitcast()
    }

    #[inline(always)]
    fn lower_bound(self, halves: [S::i32s; 2], dot: S::i32s, steps: [S::i32s; 2]) -> S::i32s {
        let (a, b): (S::f32s, S::f32s) = (halves[0].bitcast(), halves[1].bitcast());
        let (s, t): (S::f32s, S::f32s) = (steps[0].bitcast(), steps[1].bitcast());
        let dot: S::f32s = dot.to_float();
        (dot * t).mul_add(-s, a + b).bitcast()
    }

    #[inline(always)]
    fn shift_left(self, ints: S::i32s, bits: u32) -> S::i32s {
        ints << bits
    }

    #[inline(always)]
    fn exceeds(self, value: S::i32s, [a, b]: [S::i32s; 2]) -> S::i32s {
        value
            .simd_gt(a.max(b))
            .select(self.splat(-1), self.splat(0))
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

    #[inline(always)]
    fn least(self, values: f64x8<S>) -> (f64, usize) {
        let least = values.reduce_min();
        let lane = values.simd_eq(least).to_bitmask().trailing_zeros();
        (least, lane as usize % 8)
    }

    #[inline(always)]
    fn at_most_one(self, differences: f64x8<S>) -> f64x8<S> {
        differences.abs().min(1.0)
    }

    #[inline(always)]
    fn singles(self, values: &[f32; 16]) -> f32x16<S> {
        f32x16::from_slice(self.0, values)
    }

    #[inline(always)]
    fn single_array(self, singles: f32x16<S>) -> [f32; 16] {
        singles.into()
    }

    #[inline(always)]
    fn add_singles(self, a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a + b
    }

    #[inline(always)]
    fn offset_single(self, values: f32x16<S>, origin: f32) -> f32x16<S> {
        values - origin
    }

    #[inline(always)]
    fn outside_single(self, low: f32x16<S>, high: f32x16<S>, point: f32) -> f32x16<S> {
        low.max(high.min(point)) - point
    }

    #[inline(always)]
    fn weigh_mismatch(self, differences: f32x16<S>, weight: f32) -> f32x16<S> {
        differences.abs().min(1.0) * weight
    }

    #[inline(always)]
    fn add_square_single(self, sum: f32x16<S>, difference: f32x16<S>) -> f32x16<S> {
        difference.mul_add(difference, sum)
    }

    #[inline(always)]
    fn single_keys(self, values: f32x16<S>) -> [u32; 16] {
        let bits: u32x16<S> = values.bitcast();
        (bits & !15 | u32x16::from_fn(self.0, |lane| lane as u32)).into()
    }

    #[inline(always)]
    fn at_most(self, values: f32x16<S>, bound: f32) -> u32 {
        values.simd_le(bound).to_bitmask() as u32
    }

    #[inline(always)]
    fn insert(self, ascending: f32x16<S>, value: f32) -> f32x16<S> {
        ascending.min(ascending.shift_elements_right::<1>(0.0).max(value))
    }
}
