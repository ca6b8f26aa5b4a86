//! The same input and seed give the same bits, whatever else changes.

use counterweight::neighbors::{Backend, Search};
use counterweight::resampling::Resample;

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
