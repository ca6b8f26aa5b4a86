//! The same input and seed give the same bits, whatever else changes.

use counterweight::neighbors::{Backend, Search};
use counterweight::resampling::{Resample, Rose, Target};

use super::table::{self, Has, Setup};
use super::{contents, data};
use crate::common;

#[test]
fn any_layout() {
    let (x, y) = data(&[90, 40, 20], 4, 1);
    for entry in table::all::<f32, u8>() {
        let x = entry.input(&x);
        let expected = entry.sampler.resample(&x, &y, 5).unwrap();
        let labels = common::vector_layouts(&y);
        for (x, y) in common::layouts(&x).iter().zip(labels.iter().cycle()) {
            let out = entry.sampler.resample(x, y, 5).unwrap();
            assert!(out.x().is_standard_layout(), "{}", entry.name);
            assert!(
                out == expected && contents(&out) == contents(&expected),
                "{}",
                entry.name
            );
        }
    }
}

/// The input is large enough to be cut into several tasks.
#[test]
fn any_thread_count() {
    let (x, y) = data(&[700, 90], 96, 2);
    let setup = Setup {
        lenient: true,
        ..Setup::default()
    };
    for entry in setup.samplers::<f64>() {
        let x = entry.input(&x);
        let run = || contents(&entry.sampler.resample(&x, &y, 5).unwrap());
        assert!(
            common::on_threads(1, run) == common::on_threads(5, run),
            "{}",
            entry.name
        );
    }
}

#[test]
fn any_backend() {
    let (x, y) = data(&[400, 90, 50], 4, 3);
    let on = |backend| Setup {
        search: Search::new().backend(backend),
        ..Setup::default()
    };
    let trees = on(Backend::Tree).samplers::<f64>();
    for (tree, brute) in trees.iter().zip(on(Backend::BruteForce).samplers()) {
        let x = tree.input(&x);
        let [a, b] = [tree, &brute].map(|entry| entry.sampler.resample(&x, &y, 5).unwrap());
        assert!(contents(&a) == contents(&b), "{}", tree.name);
    }
}

#[test]
fn any_names_for_the_classes() {
    // Two classes tie for smallest, and the names reverse the order of all three.
    let (x, y) = data(&[90, 30, 30], 4, 4);
    let names: Vec<&str> = y
        .iter()
        .map(|&class| ["z", "m", "a"][usize::from(class)])
        .collect();
    for (coded, named) in table::all::<f64, u8>().iter().zip(table::all()) {
        let x = coded.input(&x);
        let expected = contents(&coded.sampler.resample(&x, &y, 5).unwrap());
        let found = contents(&named.sampler.resample(&x, &names, 5).unwrap());
        assert!(found == expected, "{}", coded.name);
    }
}

#[test]
fn the_seed_matters_only_where_it_is_said_to() {
    let (x, y) = data(&[90, 40, 20], 4, 1);
    for entry in table::all::<f64, u8>() {
        let x = entry.input(&x);
        let run = |seed| contents(&entry.sampler.resample(&x, &y, seed).unwrap());
        assert_eq!(run(1) != run(2), entry.has(Has::Seed), "{}", entry.name);
    }
}

/// Users rely on a seed across versions and feature sets. A change here is a breaking change.
#[test]
fn seeded_output_is_pinned() {
    let (x, y) = data(&[90, 40, 20], 4, 1);
    let mut found = String::new();
    for entry in table::all::<f64, u8>() {
        let out = entry.sampler.resample(&entry.input(&x), &y, 42).unwrap();
        let values = out.x().into_iter().map(|value| value.to_bits());
        let sources = out.origins().map(|origin| origin.source() as u64);
        let digest = digest(values.chain(sources));
        found += &format!("{digest:016x} {} rows, {}\n", out.nrows(), entry.name);
    }
    assert!(
        found.lines().eq(include_str!("pinned.txt").lines()),
        "\n{found}"
    );
}

/// A logarithm from the system differs between processors in a few of this many rows.
#[test]
fn every_bit_of_many_noisy_rows_is_pinned() {
    let x = ndarray::array![[10.0_f64], [11.0], [12.0], [0.0], [2.0]];
    let rose = Rose::new().target(Target::Counts(vec![(1, 400_002)]));
    let out = rose.resample(&x, &[0, 0, 0, 1, 1], 42).unwrap();
    let values = out.x().into_iter().map(|value| value.to_bits());
    assert_eq!(digest(values), 0xe096_3256_8e44_8f7f);
}

fn digest(words: impl Iterator<Item = u64>) -> u64 {
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    words
        .flat_map(u64::to_le_bytes)
        .fold(0xcbf2_9ce4_8422_2325, fnv)
}
