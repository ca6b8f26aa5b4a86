//! The operations on plain arrays.

use std::array::from_fn;

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl super::Lanes for Portable {
    const WIDTH: usize = 4;
    type Ints = [i32; 4];
    type Reals = [f64; 8];
    type Singles = [f32; 16];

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
        from_fn(|i| sum[i].wrapping_add(low(a[i]) * low(b[i]) + (a[i] >> 16) * (b[i] >> 16)))
    }

    #[inline(always)]
    fn add(self, a: [i32; 4], b: [i32; 4]) -> [i32; 4] {
        from_fn(|i| a[i].wrapping_add(b[i]))
    }

    #[inline(always)]
    fn add_pairs(self, a: [i32; 4], b: [i32; 4]) -> [i32; 4] {
        from_fn(|i| a[i].wrapping_add(b[i] & !0xffff) & !0xffff | a[i].wrapping_add(b[i]) & 0xffff)
    }

    #[inline(always)]
    fn lower_bound(self, [a, b]: [[i32; 4]; 2], dot: [i32; 4], [s, t]: [[i32; 4]; 2]) -> [i32; 4] {
        let real = |bits: i32| f32::from_bits(bits as u32);
        let bound = |i: usize| real(a[i]) + real(b[i]) - dot[i] as f32 * real(t[i]) * real(s[i]);
        from_fn(|i| bound(i).to_bits() as i32)
    }

    #[inline(always)]
    fn shift_left(self, ints: [i32; 4], bits: u32) -> [i32; 4] {
        from_fn(|i| ints[i] << bits)
    }

    #[inline(always)]
    fn exceeds(self, value: [i32; 4], [a, b]: [[i32; 4]; 2]) -> [i32; 4] {
        from_fn(|i| -i32::from((value[i] > a[i]) & (value[i] > b[i])))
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

    #[inline(always)]
    fn least(self, values: [f64; 8]) -> (f64, usize) {
        let least = values.into_iter().fold(f64::INFINITY, f64::min);
        let lane = values.iter().position(|&value| value == least);
        (least, lane.unwrap_or(0))
    }

    #[inline(always)]
    fn at_most_one(self, differences: [f64; 8]) -> [f64; 8] {
        differences.map(|difference| difference.abs().min(1.0))
    }

    #[inline(always)]
    fn singles(self, values: &[f32; 16]) -> [f32; 16] {
        *values
    }

    #[inline(always)]
    fn single_array(self, singles: [f32; 16]) -> [f32; 16] {
        singles
    }

    #[inline(always)]
    fn add_singles(self, a: [f32; 16], b: [f32; 16]) -> [f32; 16] {
        from_fn(|i| a[i] + b[i])
    }

    #[inline(always)]
    fn offset_single(self, values: [f32; 16], origin: f32) -> [f32; 16] {
        from_fn(|i| values[i] - origin)
    }

    #[inline(always)]
    fn outside_single(self, low: [f32; 16], high: [f32; 16], point: f32) -> [f32; 16] {
        from_fn(|i| greater(low[i], lesser(high[i], point)) - point)
    }

    #[inline(always)]
    fn weigh_mismatch(self, differences: [f32; 16], weight: f32) -> [f32; 16] {
        from_fn(|i| lesser(differences[i].abs(), 1.0) * weight)
    }

    #[inline(always)]
    fn add_square_single(self, sum: [f32; 16], difference: [f32; 16]) -> [f32; 16] {
        from_fn(|i| sum[i] + difference[i] * difference[i])
    }

    #[inline(always)]
    fn single_keys(self, values: [f32; 16]) -> [u32; 16] {
        from_fn(|i| values[i].to_bits() & !15 | i as u32)
    }

    #[inline(always)]
    fn at_most(self, values: [f32; 16], bound: f32) -> u32 {
        (0..16).fold(0, |bits, i| bits | u32::from(values[i] <= bound) << i)
    }

    #[inline(always)]
    fn insert(self, ascending: [f32; 16], value: f32) -> [f32; 16] {
        from_fn(|i| {
            lesser(
                ascending[i],
                greater(if i == 0 { 0.0 } else { ascending[i - 1] }, value),
            )
        })
    }
}

// Unlike `min` and `max` these give no guarantee for NaN, and so are one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
