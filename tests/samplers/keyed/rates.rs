//! `KeyedSampler` and `hash_id`.

use std::collections::BTreeSet;

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::prevalence::{ClassCounts, Prevalence, PriorShift};
use counterweight::resampling::{KeyedSampler, LocalCaseControl, Target, hash_id};

use super::assert_binomial;

const ROWS: usize = 20_000;

fn decisions(rate: f64, seed: u64, id: impl Fn(u64) -> u64) -> Vec<bool> {
    let sampler = KeyedSampler::new([("ok", rate)], seed).unwrap();
    let keeps = |row| sampler.keeps(&"ok", id(row)).unwrap();
    (0..ROWS as u64).map(keeps).collect()
}

fn both(a: &[bool], b: &[bool]) -> usize {
    a.iter().zip(b).filter(|&(a, b)| a & b).count()
}

#[test]
fn has_the_fixed_names() -> counterweight::Result<()> {
    let row_id: u64 = 7;
    let sampler = KeyedSampler::new([("fraud", 1.0), ("ok", 0.01)], 42)?;
    let keep: bool = sampler.keeps(&"ok", row_id)?;
    let undo: PriorShift<&str> = sampler.correction();
    assert!(!keep && sampler.keeps(&"fraud", row_id)?);
    assert_eq!(undo.factors(), [0.01, 1.0]);
    Ok(())
}

#[test]
fn patterned_ids_are_kept_independently_at_the_rate() {
    let patterns: [fn(u64) -> u64; 6] = [
        |row| row,
        |row| row << 44,
        |row| !row,
        |row| 1_700_000_000_000 + 1000 * row,
        |row| hash_id(format!("customer-{row:012}")),
        |row| hash_id(u128::from(row).to_be_bytes()),
    ];
    for (id, rate) in patterns.into_iter().zip([0.5, 0.3, 0.02].repeat(2)) {
        let kept = decisions(rate, 0, id);
        assert_binomial(both(&kept, &kept), ROWS, rate);
        let pairs = kept.chunks_exact(2).filter(|pair| pair[0] & pair[1]);
        assert_binomial(pairs.count(), ROWS / 2, rate * rate);
        assert_binomial(both(&kept, &decisions(rate, 1, id)), ROWS, rate * rate);
    }
}

#[test]
fn a_pilot_may_share_its_seed_with_the_sample() {
    let local = LocalCaseControl::new(5);
    let keeps = |id| local.keep(true, 0.5, id).unwrap().is_some();
    let kept: Vec<bool> = (0..ROWS as u64).map(keeps).collect();
    assert_binomial(both(&kept, &decisions(0.5, 5, |row| row)), ROWS, 0.25);
}

#[test]
fn a_lower_rate_keeps_a_subset() {
    let [few, more, all] = [0.05, 0.06, 1.0].map(|rate| decisions(rate, 3, |row| row));
    assert_eq!(both(&few, &more), both(&few, &few));
    assert!(few != more && all.iter().all(|&kept| kept));
}

#[test]
fn neither_order_nor_partitions_nor_other_classes_matter() {
    let whole = decisions(0.1, 3, |row| row);
    for partition in 0..3 {
        let rates = [("abuse", 0.5), ("fine", 0.1)].map(|(name, rate)| (name.to_owned(), rate));
        let sampler = KeyedSampler::new(rates, 3).unwrap();
        for row in (partition..ROWS).step_by(3).rev() {
            assert_eq!(sampler.keeps("fine", row as u64).unwrap(), whole[row]);
        }
    }
}

#[test]
fn thinning_keeps_rows_and_weights_in_step() {
    let tenth = KeyedSampler::new([("fraud", 0.5), ("ok", 0.1)], 3).unwrap();
    let thinned = tenth.thin([("ok", 0.1)]).unwrap();
    let ids = 0..10 * ROWS as u64;
    let sample = ids.clone().filter(|&id| tenth.keeps(&"ok", id).unwrap());
    let keeps = |&id: &u64| thinned.keeps(&"ok", id).unwrap();
    let twice: Vec<u64> = sample.filter(keeps).collect();
    assert_eq!(twice, Vec::from_iter(ids.filter(keeps)));
    assert_binomial(twice.len(), 10 * ROWS, 0.01);
    assert_relative_eq!(thinned.weight(&"ok").unwrap(), 100.0, epsilon = 1e-12);
    assert_relative_eq!(thinned.correction().factors()[0], 0.02, epsilon = 1e-12);

    for share in [0.0, 1e-12, 1.5, f64::NAN] {
        let error = tenth.thin([("ok", share)]).unwrap_err();
        assert!(error.to_string().starts_with("`shares`"), "{error}");
    }
    let unknown = tenth.thin([("OK", 0.5)]);
    assert!(matches!(unknown, Err(Error::UnknownClass { .. })));
}

/// Samples that were drawn by one release must be drawn again by the next, so these numbers must
/// never be replaced.
#[test]
fn the_draws_are_pinned() {
    let kept = decisions(0.01, 42, |row| row);
    let first: Vec<usize> = (0..ROWS).filter(|&row| kept[row]).take(6).collect();
    assert_eq!(first, [439, 536, 663, 915, 938, 1138]);
    assert_eq!(
        ["", "a", "more than eight bytes"].map(hash_id),
        [
            0xb4d0_55fc_f2cb_bd7b,
            0xf30b_4326_6bcb_ca1e,
            0xee34_83d0_7725_1280
        ]
    );
}

#[test]
fn bytes_that_differ_get_different_ids() {
    let mut ids = BTreeSet::new();
    for length in 0..20 {
        assert!(ids.insert(hash_id(vec![0; length])));
        for bit in 0..8 * length {
            let mut bytes = vec![0_u8; length];
            bytes[bit / 8] = 1 << (bit % 8);
            assert!(ids.insert(hash_id(bytes)));
        }
    }
}

#[test]
fn rates_come_from_counts_and_a_target() {
    let counts = ClassCounts::new([("a", 1000), ("b", 100), ("c", 10), ("d", 0)]).unwrap();
    let mix = Prevalence::new([("a", 0.5), ("b", 0.3), ("c", 0.2)]).unwrap();
    for (target, rates) in [
        (Target::Balance, [0.01, 0.1, 1.0, 1.0]),
        (Target::Ratio(0.05), [0.2, 1.0, 1.0, 1.0]),
        (Target::Counts(vec![("b", 25)]), [1.0, 0.25, 1.0, 1.0]),
        (Target::Prevalence(mix), [0.025, 0.15, 1.0, 1.0]),
    ] {
        let sampler = KeyedSampler::from_counts(&counts, &target, 1).unwrap();
        assert_eq!(sampler.classes(), counts.classes());
        assert_eq!(sampler.rates(), rates);
    }
    let more = KeyedSampler::from_counts(&counts, &Target::Counts(vec![("c", 11)]), 1);
    assert!(matches!(more, Err(Error::UnreachableTarget { .. })));
}

#[test]
fn the_correction_and_the_weights_undo_the_rates() {
    let sampler = KeyedSampler::new([("c", 1.0), ("a", 0.01), ("b", 0.2)], 1).unwrap();
    // Shares of 0.9, 0.09 and 0.01 are sampled as 9 : 18 : 10.
    let said = ndarray::array![[9.0, 18.0, 10.0]] / 37.0;
    let p = sampler.correction().apply(&said).unwrap();
    assert_relative_eq!(p, ndarray::array![[0.9, 0.09, 0.01]], epsilon = 1e-15);
    let weights = ["a", "b", "c"].map(|class| sampler.weight(&class).unwrap());
    assert_eq!(weights, [100.0, 5.0, 1.0]);
}

#[test]
fn refuses_bad_rates_and_unknown_classes() {
    for rate in [0.0, -0.1, 1.01, 1e-13, f64::NAN] {
        let error = KeyedSampler::new([("fraud", 1.0), ("ok", rate)], 1).unwrap_err();
        assert!(error.to_string().contains("for class \"ok\""), "{error}");
    }
    let twice = KeyedSampler::new([("ok", 1.0), ("ok", 0.5)], 1);
    assert!(matches!(twice, Err(Error::DuplicateClass { .. })));
    let sampler = KeyedSampler::new([("ok", 1.0)], 1).unwrap();
    for error in [sampler.keeps(&"OK", 0).err(), sampler.weight(&"OK").err()] {
        assert!(matches!(error, Some(Error::UnknownClass { .. })));
    }
}
