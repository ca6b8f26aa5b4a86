use counterweight::Error;
use counterweight::validation::{Split, TimeSplit};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use crate::common;

#[test]
fn consecutive_times_match_scikit_learn() {
    type Case = (
        usize,
        usize,
        u64,
        Option<u64>,
        Vec<(Vec<usize>, Vec<usize>)>,
    );
    let cases = common::fixture("validation.json")["time"].take();
    let cases: Vec<Case> = serde_json::from_value(cases).unwrap();
    for (rows, folds, gap, window, expected) in cases {
        let expanding = TimeSplit::new().folds(folds).gap(gap);
        let splitter = window.map_or(expanding.clone(), |window| expanding.window(window));
        let splits = splitter.split(&Vec::from_iter(0..rows)).unwrap();
        assert!(splits.into_iter().map(Split::into_parts).eq(expected));
    }
}

#[test]
fn a_share_of_the_latest_rows_is_held_out() {
    let times: Vec<i64> = (0..100).rev().collect();
    let splitter = TimeSplit::new().folds(1).test_share(0.2);
    let splits = splitter.split(&times).unwrap();
    let expected = Split::new((20..100).collect(), (0..20).collect()).unwrap();
    assert_eq!(splits, [expected]);
}

#[test]
fn times_may_span_their_whole_type() {
    let splitter = TimeSplit::new().folds(1).gap(u64::MAX - 1).window(u64::MAX);
    let splits = splitter.split(&[i64::MAX, i64::MIN]).unwrap();
    assert_eq!(splits, [Split::new(vec![1], vec![0]).unwrap()]);
}

#[test]
fn a_short_window_over_many_periods_costs_only_its_rows() {
    let times: Vec<i32> = (0..100_000).collect();
    let splits = TimeSplit::new().folds(99_999).window(2).split(&times);
    let expected = Split::new(vec![99_997, 99_998], vec![99_999]).ok();
    assert_eq!(splits.unwrap().pop(), expected);
}

#[test]
fn faults_are_named() {
    let two = || TimeSplit::new().folds(2);
    let times = [0_u64, 10, 20];
    for (result, named) in [
        (two().folds(0).split(&times), "folds"),
        (two().folds(usize::MAX).split(&times), "folds"),
        (two().folds(1000).split(&times), "times"),
        (two().split(&[4, 4, 5, 5]), "times"),
        (two().split(&[0, 1, u64::MAX]), "times"),
        (two().gap(10).split(&times), "gap"),
        (two().window(9).split(&times), "window"),
        (two().window(0).split(&times), "window"),
        (two().test_share(1.0).split(&times), "test_share"),
    ] {
        let error = result.unwrap_err();
        let is_named =
            matches!(error, Error::InvalidParameter { argument, .. } if argument == named);
        assert!(is_named, "{error}");
    }
}

#[test]
fn a_split_is_stored_and_checked_on_loading() {
    common::assert_stored("split", &Split::new(vec![0, 2], vec![1]).unwrap());
    for (field, value, cause) in [
        ("test", json!([2]), "also in `train`"),
        ("train", json!([0, 0]), "only once"),
        ("train", json!([]), "empty"),
    ] {
        assert!(common::refusal::<Split>("split", field, value).contains(cause));
    }
}

proptest! {
    #![proptest_config(common::cases(300))]

    #[test]
    fn periods_follow_one_another_and_train_on_their_window(
        times in vec(-6..6_i64, 1..40),
        folds in 1..5_usize,
        gap in 0..3_i64,
        window in 1..15_i64,
    ) {
        let within = |from: i64, until: i64| -> Vec<usize> {
            (0..times.len()).filter(|&row| (from..until).contains(&times[row])).collect()
        };
        let distinct = (-6..6).filter(|time| times.contains(time)).count();
        let plain = TimeSplit::new().folds(folds).split(&times);
        prop_assert_eq!(plain.is_ok(), distinct > folds);
        let Ok(plain) = plain else { return Ok(()) };
        let start = |split: &Split| split.test().iter().map(|&row| times[row]).min().unwrap();
        let starts: Vec<i64> = plain.iter().map(start).chain([6]).collect();
        let expected = starts.windows(2).map(|period| {
            let until = period[0] - gap;
            Split::new(within(until - window, until), within(period[0], period[1]))
        });
        let expected: Result<Vec<Split>, _> = expected.collect();
        let splitter = TimeSplit::new().folds(folds).gap(gap as u64).window(window as u64);
        prop_assert_eq!(splitter.split(&times).ok(), expected.ok());
        prop_assert_eq!(plain.len(), folds);
    }
}
