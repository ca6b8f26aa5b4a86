//! What every instruction set provides.

/// The operations of one instruction set. Unless a method says otherwise, it is exact or correctly
/// rounded, so all sets agree.
pub(in crate::neighbors) trait Lanes: Copy {
    /// The number of `i32` in [`Ints`](Self::Ints): 4, 8 or 16.
    const WIDTH: usize;
    type Ints: Copy;
    /// Eight `f64`.
    type Reals: Copy;
    /// Sixteen `f32`.
    type Singles: Copy;

    fn splat(self, value: i32) -> Self::Ints;
    /// The first [`WIDTH`](Self::WIDTH) values.
    fn load(self, values: &[i32]) -> Self::Ints;
    fn store(self, ints: Self::Ints, values: &mut [i32]);
    /// `sum + a · b`, where each lane of `a` and `b` holds two `i16`. Integer sums wrap.
    fn add_dot(self, sum: Self::Ints, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn add(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    /// Adds lanes that hold two `i16` each.
    fn add_pairs(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    /// The sum of `halves`, less `dot` times both `steps`. All but `dot` are the bits of an `f32`,
    /// as is the result. Sets may differ in how often they round it.
    fn lower_bound(
        self,
        halves: [Self::Ints; 2],
        dot: Self::Ints,
        steps: [Self::Ints; 2],
    ) -> Self::Ints;
    fn shift_left(self, ints: Self::Ints, bits: u32) -> Self::Ints;
    /// −1 in each lane where `value` exceeds both `cutoffs`, and 0 in the others.
    fn exceeds(self, value: Self::Ints, cutoffs: [Self::Ints; 2]) -> Self::Ints;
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
    /// The least of values that are not NaN, and the first position that has it.
    fn least(self, values: Self::Reals) -> (f64, usize);
    /// Each size, or 1 if that is less.
    fn at_most_one(self, differences: Self::Reals) -> Self::Reals;

    fn singles(self, values: &[f32; 16]) -> Self::Singles;
    fn single_array(self, singles: Self::Singles) -> [f32; 16];
    fn add_singles(self, a: Self::Singles, b: Self::Singles) -> Self::Singles;
    /// As [`offset`](Self::offset).
    fn offset_single(self, values: Self::Singles, origin: f32) -> Self::Singles;
    /// As [`outside`](Self::outside).
    fn outside_single(self, low: Self::Singles, high: Self::Singles, point: f32) -> Self::Singles;
    /// `weight` where a difference of whole numbers is not 0, and 0 where it is.
    fn weigh_mismatch(self, differences: Self::Singles, weight: f32) -> Self::Singles;
    /// `sum + difference²`, which a set may round once or twice.
    fn add_square_single(self, sum: Self::Singles, difference: Self::Singles) -> Self::Singles;
    /// Each value's bits, with its position in place of the lowest four.
    fn single_keys(self, values: Self::Singles) -> [u32; 16];
    /// A bit for each value that is at most `bound`.
    fn at_most(self, values: Self::Singles, bound: f32) -> u32;
    /// Puts `value` among ascending values, none negative, and drops the largest.
    fn insert(self, ascending: Self::Singles, value: f32) -> Self::Singles;
}

/// Work that is compiled once for each instruction set. `run` and all that it calls in its loops
/// must be `#[inline(always)]`, or they are compiled for the baseline.
pub(in crate::neighbors) trait Kernel {
    type Output;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}
