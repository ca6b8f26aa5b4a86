use std::collections::BTreeSet;

use counterweight::Error;
use counterweight::resampling::*;
use ndarray::s;

use super::naive::*;
use crate::common;

#[test]
fn both_versions_follow_the_definition() {
    for (seed, m, k) in [(0, 10, 5), (1, 5, 3), (2, 2, 1), (3, 7, 4)] {
        let (x, y) = blobs(&[80, 30, 20], 2, seed);
        for version in [BorderlineVersion::One, BorderlineVersion::Two] {
            let sampler = BorderlineSmote::new()
                .version(version)
                .neighbors(k)
                .border_neighbors(m);
            let target = Target::Counts(vec![(1, 3000), (2, 2000)]);
            let out = sampler.target(target).resample(&x, &y, seed).unwrap();
            assert_rebuilt(&x, &y, &out, 0..2);
            let (partners, quotas) = (partners(&out), quotas(&out));
            for row in 0..y.len() {
                let rivals = rivals(&x, &y, row, m);
                let in_danger = y[row] > 0 && 2 * rivals.len() >= m && rivals.len() < m;
                let mut expected = nearest(row, members(&y, &y[row]), k, euclidean(&x));
                if version == BorderlineVersion::Two {
                    expected.extend(rivals.first());
                }
                let expected = in_danger.then(|| BTreeSet::from_iter(expected));
                assert_eq!(partners.get(&row), expected.as_ref());
                let mut peers = partners.keys().filter(|&&base| y[base] == y[row]);
                assert!(!in_danger || peers.all(|&base| quotas[base].abs_diff(quotas[row]) <= 1));
            }
        }
    }
}

#[test]
fn the_border_matches_imbalanced_learn() {
    let case = &common::fixture("oversampling.json")["numeric"];
    let (x, y) = (parse_matrix(&case["x"]), parse_indices(&case["y"]));
    let out = BorderlineSmote::new()
        .resample(x.slice(s![.., ..3]), &y, 1)
        .unwrap();
    assert_eq!(
        Vec::from_iter(partners(&out).into_keys()),
        parse_indices(&case["danger"])
    );
}

#[test]
fn a_step_toward_another_class_is_uniform_up_to_a_half() {
    let (x, y) = blobs(&[80, 30], 2, 0);
    let sampler = BorderlineSmote::new().version(BorderlineVersion::Two);
    let out = sampler.target(grow_to(30_030)).resample(&x, &y, 0).unwrap();
    let (own, other): (Vec<_>, Vec<_>) = steps(&out).into_iter().partition(|s| y[s.1] == 1);
    assert!((4750..5250).contains(&other.len()));
    assert!(nonuniformity(own.iter().map(|s| s.2).collect()) < 1.95);
    assert!(nonuniformity(other.iter().map(|s| 2.0 * s.2).collect()) < 1.95);
}

#[test]
fn no_border_is_an_error_unless_smote_may_stand_in() {
    let (x, y) = line(0..=19, 100..=110);
    for version in [BorderlineVersion::One, BorderlineVersion::Two] {
        let sampler = BorderlineSmote::new().version(version);
        let error = sampler.resample(&x, &y, 0).unwrap_err();
        assert!(matches!(&error, Error::NoBaseRows { class, .. } if class == "1"));
        let out = sampler
            .fall_back_to_smote(true)
            .resample(&x, &y, 0)
            .unwrap();
        assert_eq!(out, Smote::new().resample(&x, &y, 0).unwrap());
    }
}

#[test]
fn m_shrinks_only_when_asked() {
    let (x, y) = line(0..5, 5..8);
    let sampler = BorderlineSmote::new().neighbors(2);
    assert!(matches!(
        sampler.resample(&x, &y, 0),
        Err(Error::InvalidParameter {
            argument: "border_neighbors",
            ..
        })
    ));
    assert_eq!(
        sampler
            .clone()
            .shrink_neighbors(true)
            .resample(&x, &y, 0)
            .unwrap(),
        sampler.border_neighbors(7).resample(&x, &y, 0).unwrap()
    );
}

#[test]
fn a_few_rare_copies_in_a_mass_are_noise() {
    // Three rare rows among 300 copies, and 12 among 18 others.
    let (x, y) = line(
        [vec![0; 300], vec![50; 18]].concat(),
        [vec![0; 3], vec![50; 12]].concat(),
    );
    let out = BorderlineSmote::new().resample(&x, &y, 0).unwrap();
    assert_eq!(
        Vec::from_iter(partners(&out).into_keys()),
        Vec::from_iter(321..333)
    );
}
