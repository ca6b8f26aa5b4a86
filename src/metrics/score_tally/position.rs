//! Lays probabilities out on a line of integers, finely near both 0 and 1.
//!
//! A probability's *position* is its bit pattern if it is below 1/2. Above 1/2, it is the mirrored
//! bit pattern of its distance from 1. Each halving of the distance from the nearer end then takes
//! an equal stretch of the line. A *bin* is the positions that are equal once `shift` bits are
//! dropped.

use crate::base::float::Precision;

const HALF: u64 = 0.5_f64.to_bits();

/// Below 2⁻⁶³ the line is 16 times shorter, or a few extreme rows would take most of the bins.
const KNEE: u64 = 960 << 52;
const TAIL_SHIFT: u32 = 4;
const OF_ZERO: u64 = KNEE - (KNEE >> TAIL_SHIFT);

/// 1 is placed at 2⁻⁵⁴ from the end, which is nearer than any other probability.
const NEAREST_TO_ONE: u64 = 969 << 52;

/// The position of a number from 0 to 1 that is not −0.
#[inline]
pub(super) fn of(p: f64) -> u64 {
    let low = p.to_bits().max(OF_ZERO + (p.to_bits() >> TAIL_SHIFT));
    let high = 2 * HALF - (1.0 - p).to_bits().max(NEAREST_TO_ONE);
    std::hint::select_unpredictable(p < 0.5, low, high)
}

/// The lowest probability in the occupied bin that starts at `position`.
pub(super) fn lower_edge(position: u64) -> f64 {
    match position {
        ..KNEE => f64::from_bits(position.saturating_sub(OF_ZERO) << TAIL_SHIFT),
        KNEE..HALF => f64::from_bits(position),
        HALF.. => 1.0 - f64::from_bits((2 * HALF).saturating_sub(position)),
    }
}

/// The lowest number of this precision above the bin that holds `p`.
pub(in crate::metrics) fn above_bin(p: f64, shift: u32, precision: Precision) -> f64 {
    if !(0.0..=1.0).contains(&p) {
        return p.next_up();
    }
    let edge = lower_edge(((of(p + 0.0) >> shift) + 1) << shift).max(p.next_up());
    match (precision, edge as f32) {
        (Precision::Double, _) => edge,
        (Precision::Single, narrow) if f64::from(narrow) < edge => f64::from(narrow.next_up()),
        (Precision::Single, narrow) => f64::from(narrow),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_reaches_from_its_lower_edge_to_just_below_the_next() {
        let near_one = 1.0_f64.next_down();
        for p in [
            0.0, 5e-324, 1e-300, 1e-19, 1e-9, 0.3, 0.5, 0.7, 0.999_999, near_one, 1.0,
        ] {
            for shift in [0, 7, 29, 44] {
                let bin = |p: f64| of(p) >> shift;
                let (lower, above) = (
                    lower_edge(bin(p) << shift),
                    above_bin(p, shift, Precision::Double),
                );
                assert!(lower <= p && p < above, "{p} at {shift}");
                assert_eq!([bin(lower), bin(above.next_down())], [bin(p); 2]);
                assert!(lower == 0.0 || bin(lower.next_down()) < bin(p));
                assert!(above > 1.0 || bin(above) > bin(p));

                let narrow = f64::from(p as f32);
                let above = above_bin(narrow, shift, Precision::Single);
                assert!(!Precision::Single.reaches(narrow, above));
            }
        }
    }
}
