use counterweight::Error;
use counterweight::validation::{Split, StratifiedKFold, StratifiedSplit};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_each_row_tested_once, assert_partition, blocks, count};
use crate::common;

#[test]
fn unshuffled_folds_are_scikit_learns() {
    for case in common::fixture("validation.json")["cases"]
        .as_array()
        .unwrap()
    {
        let y: Vec<u8> = serde_json::from_value(case["labels"].clone()).unwrap();
        let expected: Vec<Vec<usize>> = serde_json::from_value(case["tests"].clone()).unwrap();
        let k_fold = StratifiedKFold::new().folds(expected.len()).shuffle(false);
        let splits = k_fold.split(&y, 0).unwrap();
        assert_eq!(splits.iter().map(Split::test).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_singleton_class_is_refused_or_always_trained_on() {
    let y = blocks(&[8, 1]);
    let k_fold = StratifiedKFold::new().folds(3);
    let error = k_fold.split(&y, 0).unwrap_err();
    assert!(matches!(error, Error::ClassTooSmall { class, size: 1, value: 3, .. } if class == "1"));
    let splits = k_fold.train_on_singletons(true).split(&y, 0).unwrap();
    splits.iter().for_each(|split| assert_partition(&y, split));
    assert_each_row_tested_once(8, &splits);

    assert!(StratifiedSplit::new().split(&y, 0).is_err());
    let holdout = StratifiedSplit::new().train_on_singletons(true);
    let (train, test) = holdout.split(&y, 0).unwrap().into_parts();
    assert_eq!((train.last(), test.len()), (Some(&8), 2));
}

#[test]
fn spare_test_rows_go_by_largest_remainder() {
    for (sizes, share, expected) in [
        ([14, 17, 19], 0.1, [1, 2, 2]),
        ([100, 10, 10], 0.57, [57, 6, 5]),
        ([96, 2, 2], 0.1, [9, 1, 1]),
        ([10, 2, 3], 0.99, [9, 1, 2]),
    ] {
        let y = blocks(&sizes);
        let split = StratifiedSplit::new()
            .test_share(share)
            .split(&y, 0)
            .unwrap();
        assert_eq!([0, 1, 2].map(|k| count(&y, split.test(), &k)), expected);
    }
}

#[test]
fn every_row_is_as_likely_to_be_tested() {
    let (y, mut times) = (blocks(&[12, 4]), [0; 16]);
    for seed in 0..4000 {
        let split = StratifiedSplit::new().split(&y, seed).unwrap();
        split.test().iter().for_each(|&row| times[row] += 1);
    }
    assert!(times.iter().all(|n| (900..1100).contains(n)), "{times:?}");
}

#[test]
fn repeats_differ_and_extend_one_another() {
    let y = blocks(&[30, 10]);
    let once = StratifiedKFold::new().split(&y, 7).unwrap();
    let twice = StratifiedKFold::new().repeats(2).split(&y, 7).unwrap();
    assert_eq!(twice[..5], once);
    assert_ne!(twice[5..], once);
    assert_each_row_tested_once(40, &twice[5..]);
    let unshuffled = StratifiedKFold::new().repeats(2).shuffle(false);
    assert!(unshuffled.split(&y, 7).is_err());
}

#[test]
fn seeded_splits_are_pinned() {
    let (y, groups) = (blocks(&[8, 4]), [0, 0, 1, 2, 3, 3, 4, 5, 5, 6, 7, 8]);
    let (holdout, k_fold) = (StratifiedSplit::new(), StratifiedKFold::new().folds(3));
    let found = [
        holdout.split(&y, 42).unwrap(),
        holdout.split_groups(&y, &groups, 42).unwrap(),
        k_fold.split(&y, 42).unwrap().remove(0),
        k_fold.split_groups(&y, &groups, 42).unwrap().remove(0),
    ];
    let expected: [&[usize]; 4] = [&[0, 7, 10], &[0, 1, 9], &[2, 4, 7, 8], &[6, 7, 8, 10]];
    assert_eq!(found.each_ref().map(Split::test), expected);
}

#[test]
fn a_split_of_ones_own_cannot_overlap() {
    let split = Split::new(vec![2, 0], vec![5, 1]).unwrap();
    assert_eq!(split.into_parts(), (vec![0, 2], vec![1, 5]));
    for (train, test) in [
        (vec![0, 1], vec![1]),
        (vec![0, 0], vec![1]),
        (vec![0], vec![]),
    ] {
        assert!(Split::new(train, test).is_err());
    }
}

#[test]
fn many_classes_are_split() {
    let y: Vec<usize> = (0..200_000).map(|row| row % 100_000).collect();
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    assert!(splits.iter().all(|split| split.test().len() == 40_000));
}

fn labels() -> impl Strategy<Value = Vec<usize>> {
    vec(2..20_usize, 1..5).prop_flat_map(|sizes| Just(blocks(&sizes)).prop_shuffle())
}

proptest! {
    #![proptest_config(common::cases(200))]

    #[test]
    fn folds_are_even_in_size_and_in_every_class(y in labels(), folds in 2..8_usize, seed: u64) {
        prop_assume!(folds <= y.len());
        let splits = StratifiedKFold::new().folds(folds).split(&y, seed).unwrap();
        assert_each_row_tested_once(y.len(), &splits);
        let all: Vec<usize> = (0..y.len()).collect();
        for split in &splits {
            assert_partition(&y, split);
            prop_assert!((split.test().len() * folds).abs_diff(y.len()) < folds);
            for class in 0..4 {
                let (tested, size) = (count(&y, split.test(), &class), count(&y, &all, &class));
                prop_assert!((tested * folds).abs_diff(size) < folds);
            }
        }
    }

    #[test]
    fn a_holdout_has_every_class_on_both_sides(y in labels(), share in 0.01..0.99, seed: u64) {
        let split = StratifiedSplit::new().test_share(share).split(&y, seed).unwrap();
        assert_partition(&y, &split);
        for class in &y {
            let [train, test] = [split.train(), split.test()].map(|rows| count(&y, rows, class));
            prop_assert!(test > 0 && (test as f64 - share * (train + test) as f64).abs() < 1.0);
        }
    }

    #[test]
    fn names_and_layout_play_no_part(y in labels(), seed: u64) {
        let (holdout, k_fold) = (StratifiedSplit::new(), StratifiedKFold::new().folds(2));
        let renamed: Vec<&str> = y.iter().map(|&class| ["d", "a", "c", "b"][class]).collect();
        for other in common::vector_layouts(&renamed) {
            prop_assert_eq!(holdout.split(&other, seed)?, holdout.split(&y, seed)?);
            prop_assert_eq!(k_fold.split(&other, seed)?, k_fold.split(&y, seed)?);
        }
    }
}

#[test]
fn a_split_takes_its_rows_from_any_layout() {
    let split = counterweight::validation::Split::new(vec![3, 0, 4], vec![1]).unwrap();
    let x = crate::common::gaussian(5, 3, 1);
    let part = |rows| x.select(ndarray::Axis(0), rows);
    for layout in &crate::common::layouts(&x) {
        assert_eq!(split.take(layout).unwrap(), (part(&[0, 3, 4]), part(&[1])));
    }
    let error = split.take(&["a", "b", "c", "d"]).unwrap_err();
    assert!(error.to_string().contains("rows below 4"));
}

#[test]
fn sizes_past_their_limits_are_refused_by_name() {
    use counterweight::multilabel::LabelFolds;
    use counterweight::validation::{Bootstrap, TimeSplit};

    let (y, k_fold) = (super::blocks(&[10, 10]), StratifiedKFold::new());
    let repeated = k_fold.clone().repeats(20_001);
    let tags = ndarray::Array2::from_elem((20, 1), true);
    let one = |_: &[usize]| Ok::<_, counterweight::Error>(1.0);
    for (error, argument, most) in [
        (repeated.split(&y, 0).err(), "repeats", 20_000),
        (repeated.split_groups(&y, &y, 0).err(), "repeats", 20_000),
        (k_fold.folds(100_001).split(&y, 0).err(), "folds", 100_000),
        (
            TimeSplit::new().folds(100_001).split(&y).err(),
            "folds",
            100_000,
        ),
        (
            LabelFolds::new().folds(100_001).split(&tags, 0).err(),
            "folds",
            100_000,
        ),
        (
            Bootstrap::new()
                .resamples(1_000_001)
                .interval(&y, one, 0)
                .err(),
            "resamples",
            1_000_000,
        ),
    ] {
        let said = error.unwrap().to_string();
        assert!(
            said.contains(argument) && said.ends_with(&format!("at most {most}")),
            "{said}"
        );
    }
}
