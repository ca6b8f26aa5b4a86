//! A random number for each row id. The number for a given id and seed must never change.

use crate::base::seed;

/// The uniform draws of one seed. Two ids never share a draw.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Draws([u64; 2]);

impl Draws {
    /// Each `kind` of sampler has draws of its own, so one seed can serve both a sample and its
    /// pilot sample.
    pub(super) fn new(seed: u64, kind: usize) -> Self {
        Self([0, 1].map(|key| seed::derive(seed, &[kind, key])))
    }

    /// Whether the draw of `id` falls within `probability`, from 0 to 1.
    #[inline]
    pub(super) fn is_within(self, id: u64, probability: f64) -> bool {
        const DRAWS: f64 = (1_u128 << 64) as f64;
        // The cast saturates, so a probability of 1 takes every draw.
        scramble(scramble(id ^ self.0[0]) ^ self.0[1]) <= (probability * DRAWS) as u64
    }
}

/// The output function of SplitMix64: a bijection in which each bit affects all others.
#[inline]
fn scramble(mut value: u64) -> u64 {
    for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
        value = (value ^ (value >> shift)).wrapping_mul(factor);
    }
    value ^ (value >> 31)
}

/// Hashes text or bytes, such as a UUID, to a row id for a [`KeyedSampler`](super::KeyedSampler) or
/// [`LocalCaseControl`](super::LocalCaseControl).
///
/// It is the same on every platform and in every release. It is not a cryptographic hash.
///
/// ```
/// use counterweight::resampling::{KeyedSampler, hash_id};
///
/// let sampler = KeyedSampler::new([("fraud", 1.0), ("ok", 0.01)], 42)?;
/// assert!(sampler.keeps(&"fraud", hash_id("order-7f3a"))?);
/// assert_eq!(hash_id("abc"), hash_id([97, 98, 99]));
/// # Ok::<(), counterweight::Error>(())
/// ```
pub fn hash_id(bytes: impl AsRef<[u8]>) -> u64 {
    hash(bytes.as_ref())
}

fn hash(bytes: &[u8]) -> u64 {
    // Starting from the length tells trailing zeros from padding.
    let start = scramble(!(bytes.len() as u64));
    bytes.chunks(8).fold(start, |state, chunk| {
        let mut word = [0; 8];
        word[..chunk.len()].copy_from_slice(chunk);
        scramble(state ^ u64::from_le_bytes(word))
    })
}
