//! Ordering by an integer key.
//!
//! Each element type and comparison that `sort_by` is called with compiles a whole sort again, and
//! dozens of them would take an eighth of the build time. So callers share the one sort here.

use super::parallel;

/// Sorts keys, each with the position of what it stands for.
pub(crate) fn sort_keys(keys: &mut [(u64, usize)]) {
    parallel::sort_by(keys, Ord::cmp);
}

/// Sorts `values` by `key`, and keeps equal ones in their order.
pub(crate) fn by_key<T>(values: &mut [T], key: impl Fn(&T) -> u64) {
    let sources = sources(values.len(), &|at| key(&values[at]));
    permute(sources, &mut |a, b| values.swap(a, b));
}

/// A key that orders floats as [`f64::total_cmp`] does. Its complement reverses that.
#[inline]
pub(crate) fn float_key(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The float whose [`float_key`] is `key`.
#[inline]
pub(super) fn key_to_float(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key as i64 >> 63) as u64 | 1 << 63))
}

/// For each place in sorted order, the position of the value that belongs there.
fn sources(len: usize, key: &dyn Fn(usize) -> u64) -> Vec<usize> {
    let mut keys: Vec<_> = (0..len).map(|at| (key(at), at)).collect();
    sort_keys(&mut keys);
    keys.into_iter().map(|(_, at)| at).collect()
}

/// Moves the value at `sources[place]` to each `place`, by swaps. It follows each cycle of the
/// permutation, and marks a place as done by making it its own source.
pub(super) fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start || source == at {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::seed::Stream;

    #[test]
    fn it_sorts_as_the_standard_stable_sort_does() {
        let floats = [f64::NEG_INFINITY, -2.0, -0.0, 0.0, 1e-320, 3.0, f64::NAN];
        let mut stream = Stream::new(1, &[]);
        for len in 0..70 {
            let mut values: Vec<_> = (0..len).map(|at| (stream.below(7), at)).collect();
            let mut expected = values.clone();
            expected.sort_by(|a, b| floats[b.0].total_cmp(&floats[a.0]));
            by_key(&mut values, |value| !float_key(floats[value.0]));
            assert_eq!(values, expected);
        }
        for value in floats {
            assert_eq!(key_to_float(float_key(value)).to_bits(), value.to_bits());
        }
    }
}
