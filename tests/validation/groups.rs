use std::collections::BTreeSet;

use counterweight::validation::{Split, StratifiedKFold, StratifiedSplit};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::RngExt;

use super::{assert_each_row_tested_once, assert_partition, count};
use crate::common;

#[track_caller]
fn assert_groups_whole(groups: &[u8], split: &Split) {
    let tested: BTreeSet<u8> = split.test().iter().map(|&row| groups[row]).collect();
    assert!(
        split
            .train()
            .iter()
            .all(|&row| !tested.contains(&groups[row]))
    );
}

#[test]
fn no_fold_is_empty() {
    let (y, groups) = ([1, 1, 1, 1, 0, 0, 0, 1, 1], [0, 0, 1, 1, 2, 2, 3, 3, 3]);
    for seed in 0..20 {
        let k_fold = StratifiedKFold::new().folds(4).shuffle(seed > 0);
        let splits = k_fold.split_groups(&y, &groups, seed).unwrap();
        splits.iter().for_each(|split| assert_partition(&y, split));
        assert_each_row_tested_once(9, &splits);
    }
    let too_many = StratifiedKFold::new().split_groups(&y, &groups, 0);
    assert!(too_many.unwrap_err().to_string().contains("4 groups"));
}

#[test]
fn a_class_in_one_group_is_refused_or_always_trained_on() {
    let (y, groups) = ([0, 0, 0, 0, 0, 1, 1], [0, 1, 2, 3, 4, 4, 4]);
    let k_fold = StratifiedKFold::new().folds(2);
    let error = k_fold.split_groups(&y, &groups, 0).unwrap_err();
    assert!(error.to_string().contains("for class 1"));
    let splits = k_fold
        .train_on_singletons(true)
        .split_groups(&y, &groups, 0);
    assert_each_row_tested_once(4, &splits.unwrap());
}

#[test]
fn many_groups_come_close_to_the_shares_asked_for() {
    let mut rng = common::rng(1);
    let row = |_| (rng.random_bool(0.02), rng.random::<u8>());
    let (y, groups): (Vec<bool>, Vec<u8>) = (0..5000).map(row).unzip();
    let k_fold = StratifiedKFold::new().repeats(2);
    let mut splits = k_fold.split_groups(&y, &groups, 0).unwrap();
    assert!(!splits[5..].contains(&splits[0]));
    let holdout = StratifiedSplit::new().test_share(0.2);
    splits.push(holdout.split_groups(&y, &groups, 0).unwrap());
    for (split, class) in splits
        .iter()
        .flat_map(|split| [(split, false), (split, true)])
    {
        let [train, test] = [split.train(), split.test()].map(|rows| count(&y, rows, &class));
        let share = test as f64 / (train + test) as f64;
        assert!((share - 0.2).abs() < 0.015, "{share}");
    }
}

fn groups_with(class: bool, rows: &[(bool, u8)]) -> usize {
    let members = rows.iter().filter(|row| row.0 == class);
    members.collect::<BTreeSet<_>>().len()
}

fn rows() -> impl Strategy<Value = Vec<(bool, u8)>> {
    let in_two_groups = |rows: &Vec<_>| groups_with(true, rows).min(groups_with(false, rows)) > 1;
    vec((prop::bool::weighted(0.3), 0..9_u8), 4..40).prop_filter("singleton", in_two_groups)
}

proptest! {
    #![proptest_config(common::cases(2000))]

    #[test]
    fn two_classes_reach_every_fold_that_they_can(rows in rows(), folds in 2..6_usize, seed: u64) {
        let (y, groups): (Vec<bool>, Vec<u8>) = rows.iter().copied().unzip();
        prop_assume!(groups.iter().collect::<BTreeSet<_>>().len() >= folds);
        let k_fold = StratifiedKFold::new().folds(folds);
        let splits = k_fold.split_groups(&y, &groups, seed)?;
        assert_each_row_tested_once(y.len(), &splits);
        for split in &splits {
            assert_partition(&y, split);
            assert_groups_whole(&groups, split);
        }
        for class in [false, true] {
            let reached = splits.iter().filter(|split| count(&y, split.test(), &class) > 0);
            prop_assert_eq!(reached.count(), groups_with(class, &rows).min(folds));
        }
        let (y, groups): (Vec<bool>, Vec<u8>) = rows.iter().map(|row| (!row.0, !row.1)).unzip();
        prop_assert_eq!(k_fold.split_groups(&y, &groups, seed)?, splits);
    }

    #[test]
    fn a_holdout_keeps_groups_whole(rows in rows(), share in 0.01..0.99, seed: u64) {
        let (y, groups): (Vec<bool>, Vec<u8>) = rows.into_iter().unzip();
        let split = StratifiedSplit::new().test_share(share).split_groups(&y, &groups, seed)?;
        assert_partition(&y, &split);
        assert_groups_whole(&groups, &split);
        prop_assert!(count(&y, split.test(), &true) > 0);
    }
}

#[test]
fn a_chain_of_sites_is_split_for_every_seed() {
    for (classes, seeds) in [(5, 200), (200, 3)] {
        let y: Vec<u8> = (0..classes).flat_map(|class| [class; 8]).collect();
        let sites: Vec<u8> = (0..y.len())
            .map(|row| y[row] + (row % 8 / 4) as u8)
            .collect();
        for seed in 0..seeds {
            let mut splits = StratifiedKFold::new()
                .folds(2)
                .split_groups(&y, &sites, seed)
                .unwrap();
            let holdout = StratifiedSplit::new().test_share(0.6);
            splits.push(holdout.split_groups(&y, &sites, seed).unwrap());
            for split in &splits {
                assert_partition(&y, split);
                assert_groups_whole(&sites, split);
            }
        }
    }
}

#[test]
fn a_split_is_found_whenever_there_is_one() {
    let mut rng = common::rng(2);
    let mut found = 0;
    for seed in 0..300 {
        // Each class is at two or three of eight sites.
        let (mut y, mut sites) = (Vec::new(), Vec::new());
        for class in 0..8 {
            let first = rng.random_range(0..8_u8);
            sites.push(first);
            for _ in 0..rng.random_range(1..3) {
                sites.push((first + rng.random_range(1..8)) % 8);
            }
            y.resize(sites.len(), class);
        }
        let trains_all = |tested: u8| {
            (0..8).all(|class| {
                (0..y.len()).any(|row| y[row] == class && tested >> sites[row] & 1 == 0)
            })
        };
        let exists = (0..=u8::MAX).any(|fold| trains_all(fold) && trains_all(!fold));
        let splits = StratifiedKFold::new()
            .folds(2)
            .split_groups(&y, &sites, seed);
        assert_eq!(splits.is_ok(), exists, "{seed}");
        splits
            .iter()
            .flatten()
            .for_each(|split| assert_partition(&y, split));
        found += usize::from(exists);
    }
    assert!((30..270).contains(&found), "{found}");
}
