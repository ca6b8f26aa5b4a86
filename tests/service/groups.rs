//! The group as the unit, and periods of time.

use counterweight::Error;
use counterweight::metrics::{GroupedRanking, Guarantee, Ranking, Rate};
use counterweight::pipeline::{FitOptions, Logistic, Measure, Pipeline, Policy, Training, compare};
use counterweight::validation::{Split, StratifiedKFold, TimeSplit};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;

use super::{normal, scored, sigmoid};
use crate::common;
use crate::pipeline::{costs, two_columns};

/// Groups of log-normal size. A third of the rows are positive, and score 2 higher. Within a group,
/// scores have this `correlation`.
fn grouped(groups: usize, correlation: f64, seed: u64) -> (Vec<bool>, Vec<f64>, Vec<usize>) {
    let (mut rng, mut all) = (common::rng(seed), (Vec::new(), Vec::new(), Vec::new()));
    for group in 0..groups {
        let shared = correlation.sqrt() * normal(&mut rng);
        for _ in 0..(2.3 + 0.8 * normal(&mut rng)).exp().ceil() as usize {
            let label = rng.random_bool(1.0 / 3.0);
            let own = (1.0 - correlation).sqrt() * normal(&mut rng);
            all.extend([(label, shared + own + 2.0 * f64::from(label), group)]);
        }
    }
    all
}

#[test]
fn guarantees_and_intervals_hold_on_groups_of_uneven_size() {
    const RUNS: u64 = 300;
    let (y, scores, _) = grouped(40_000, 0.0, u64::MAX);
    let population = Ranking::new(&y, &scores, &true).unwrap();
    let at = |threshold| population.at_threshold(threshold).unwrap();
    for correlation in [0.0, 0.3, 0.8] {
        let (mut held, mut by_rows, mut recall) = ([0; 5], 0, 0.0);
        for seed in 0..RUNS {
            let (y, scores, groups) = grouped(100, correlation, seed);
            let sample = GroupedRanking::new(&y, &scores, &true, &groups).unwrap();
            let cut = |promise| {
                sample
                    .guaranteed_threshold(promise)
                    .ok()
                    .map(|cut| at(cut.threshold()))
            };
            let floor = cut(Guarantee::recall(0.8)).unwrap().recall().unwrap();
            let kept = [
                floor >= 0.8,
                cut(Guarantee::false_positive_rate(0.2))
                    .unwrap()
                    .false_positive_rate()
                    <= Some(0.2),
                cut(Guarantee::precision(0.5)).is_none_or(|counts| counts.precision() >= Some(0.5)),
                sample
                    .interval(Rate::Recall, 1.0, 0.95)
                    .unwrap()
                    .contains(at(1.0).recall().unwrap()),
                sample
                    .roc_auc_interval(0.95)
                    .unwrap()
                    .contains(population.roc_auc()),
            ];
            (0..5).for_each(|claim| held[claim] += u64::from(kept[claim]));
            let naive = sample
                .ranking()
                .guaranteed_threshold(Guarantee::recall(0.8))
                .unwrap();
            by_rows += u64::from(at(naive.threshold()).recall() >= Some(0.8));
            recall += floor / RUNS as f64;
        }
        println!(
            "correlation {correlation}: held {held:?}, by rows {by_rows} of {RUNS}; recall {recall:.3}"
        );
        assert!(held.iter().all(|&held| held * 100 >= 93 * RUNS) && recall < 0.89);
        assert!(correlation < 0.8 || by_rows * 100 < 85 * RUNS);
    }
}

#[test]
fn groups_of_one_row_give_the_exact_rule() {
    let (y, scores) = scored(2000, (0.2, 2.0), &mut common::rng(1));
    let alone = GroupedRanking::new(&y, &scores, &true, &Vec::from_iter(0..2000)).unwrap();
    for promise in [
        Guarantee::recall(0.9),
        Guarantee::false_positive_rate(0.1),
        Guarantee::precision(0.5),
    ] {
        let exact = alone.ranking().guaranteed_threshold(promise).unwrap();
        assert_eq!(
            alone.guaranteed_threshold(promise).unwrap().threshold(),
            exact.threshold()
        );
    }
}

#[test]
fn too_few_groups_is_an_error_that_says_so() {
    let (y, scores) = scored(5000, (0.2, 2.0), &mut common::rng(1));
    let groups = Vec::from_iter((0..5000).map(|row| row % 10));
    let x = Array2::from_shape_vec((5000, 1), scores.clone()).unwrap();
    let (promise, options) = (Guarantee::recall(0.8), FitOptions::new(0).groups(&groups));
    for error in [
        Policy::fit_groups(&y, &scores, &true, promise, &groups).unwrap_err(),
        Pipeline::new(Logistic::new())
            .fit_binary(&x, &y, &true, promise, options)
            .unwrap_err(),
    ] {
        assert!(
            matches!(error, Error::TooFewRows { .. }) && error.to_string().contains("groups"),
            "{error}"
        );
    }
}

#[test]
fn a_pipeline_keeps_groups_apart_and_rests_on_them() {
    let (y, scores, groups) = grouped(600, 0.8, 1);
    let x = Array2::from_shape_fn((y.len(), 2), |(row, column)| {
        [scores[row], groups[row] as f64][column]
    });
    // The model refuses to score a group that it was trained on.
    let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
        let seen = std::collections::HashSet::<u64>::from_iter(
            rows.x().column(1).iter().map(|&id| id as u64),
        );
        Ok(move |x: ArrayView2<f64>| {
            match x.column(1).iter().any(|&id| seen.contains(&(id as u64))) {
                true => Err(Error::custom("a group is on both sides")),
                false => two_columns(x.column(0).iter().map(|&score| sigmoid(score))),
            }
        })
    });
    let (names, promise) = (
        Vec::from_iter(groups.iter().map(|group| format!("id{group}"))),
        Guarantee::recall(0.8),
    );
    let splits = StratifiedKFold::new()
        .folds(3)
        .split_groups(&y, &groups, 0)
        .unwrap();
    let saved = common::round_trips(&splits[2]).pop().unwrap().1;
    let saved = [splits[0].clone(), saved];
    for options in [
        FitOptions::new(0).groups(&names),
        FitOptions::new(0).splits(&splits),
        FitOptions::new(0).splits(&saved),
    ] {
        pipeline.cross_validate(&x, &y, options.clone()).unwrap();
        let candidates = [("only", pipeline.clone())];
        let policy = compare(&candidates, &x, &y, &true, promise, options)
            .unwrap()
            .fit()
            .unwrap()
            .into_policy()
            .unwrap();
        assert!(
            policy.to_string().contains("if groups are independent"),
            "{policy}"
        );
        common::round_trips(&policy)
            .iter()
            .for_each(|loaded| assert_eq!(loaded.1.to_string(), policy.to_string()));
    }
    assert!(pipeline.cross_validate(&x, &y, 0).is_err());

    let mixed = [Split::new(
        (0..y.len()).step_by(2).collect(),
        (1..y.len()).step_by(2).collect(),
    )
    .unwrap()];
    for (options, cause) in [
        (
            FitOptions::new(0).groups(&groups).splits(&mixed),
            "trains on its group",
        ),
        (FitOptions::new(0).groups(&groups[1..]), "groups"),
        (
            FitOptions::new(0).groups(&groups).times(&vec![7; y.len()]),
            "every group starts at the same time",
        ),
        (FitOptions::new(0).times(&vec![u64::MAX; y.len()]), "times"),
    ] {
        let error = pipeline.cross_validate(&x, &y, options).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

/// Each candidate has its own luck with each group, and neither is better.
#[test]
fn a_comparison_of_groups_is_as_wide_as_they_are_few() {
    let mut rng = common::rng(1);
    let groups = Vec::from_iter((0..6000).map(|row| row / 60));
    let y = Vec::from_iter(groups.iter().map(|group| group % 4 == 0));
    let luck = common::gaussian(100, 2, 2).select(Axis(0), &groups);
    let x = Array2::from_shape_fn((6000, 2), |(row, at)| {
        luck[[row, at]] + 0.01 * normal(&mut rng) + 2.0 * f64::from(y[row])
    });
    let by = |column: usize| {
        Pipeline::new(move |_: &Training<f64, bool>| {
            Ok(move |x: ArrayView2<f64>| two_columns(x.column(column).iter().map(|&z| sigmoid(z))))
        })
    };
    let split = [Split::new((0..1200).collect(), (1200..6000).collect()).unwrap()];
    let [rows, grouped] = [FitOptions::new(0), FitOptions::new(0).groups(&groups)].map(|options| {
        let candidates = [("a", by(0)), ("b", by(1))];
        let comparison =
            compare(&candidates, &x, &y, &true, costs(), options.splits(&split)).unwrap();
        comparison.difference(1, Measure::LogLoss).unwrap()
    });
    let ratio = (grouped.upper() - grouped.lower()) / (rows.upper() - rows.lower());
    assert!(
        (ratio / 60_f64.sqrt() - 1.0).abs() < 0.1 && grouped.contains(0.0),
        "{ratio}"
    );
}

#[test]
fn times_claim_no_confidence_and_print_a_backtest() {
    let (y, scores) = scored(9000, (0.2, 2.0), &mut common::rng(1));
    let seconds = Vec::from_iter((0..9000).rev().map(|row| row * 1000));
    let x = Array2::from_shape_fn((9000, 2), |(row, column)| {
        [scores[row], seconds[row] as f64][column]
    });
    let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
        let latest = rows
            .x()
            .column(1)
            .fold(0.0, |latest: f64, &time| latest.max(time));
        Ok(
            move |x: ArrayView2<f64>| match x.column(1).iter().all(|&time| time > latest) {
                true => two_columns(x.column(0).iter().copied()),
                false => Err(Error::custom("tested on the past")),
            },
        )
    });
    let splits = TimeSplit::new().folds(2).split(&seconds).unwrap();
    for options in [
        FitOptions::new(0).times(&seconds),
        FitOptions::new(0).splits(&splits),
    ] {
        pipeline.cross_validate(&x, &y, options.clone()).unwrap();
        let printed = pipeline
            .fit_binary(&x, &y, &true, Guarantee::recall(0.8), options)
            .unwrap()
            .to_string();
        for said in [
            "60 past periods",
            "no confidence about the future",
            "`Adaptive`",
            "backtest",
            "8400000 to 8999000",
        ] {
            assert!(printed.contains(said), "{said} in {printed}");
        }
        assert!(!printed.contains("95%"), "{printed}");
    }
}

#[test]
fn with_groups_and_times_a_model_is_tested_on_later_rows_of_new_groups() {
    let (y, scores) = scored(9000, (0.2, 2.0), &mut common::rng(1));
    // Each account is active for 40 days, so its rows straddle any date.
    let accounts = Vec::from_iter((0..9000).map(|row| row * 7 % 900));
    let days = Vec::from_iter((0..9000).map(|row| accounts[row] / 3 + row / 225));
    let x = Array2::from_shape_fn((9000, 3), |(row, column)| {
        [scores[row], accounts[row] as f64, days[row] as f64][column]
    });
    let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
        let seen =
            std::collections::HashSet::<u64>::from_iter(rows.x().column(1).mapv(|id| id as u64));
        let latest = rows
            .x()
            .column(2)
            .fold(0.0, |latest: f64, &day| latest.max(day));
        Ok(move |x: ArrayView2<f64>| {
            let is_new =
                |row: ndarray::ArrayView1<f64>| !seen.contains(&(row[1] as u64)) && row[2] > latest;
            match x.rows().into_iter().all(is_new) {
                true => two_columns(x.column(0).iter().copied()),
                false => Err(Error::custom("tested on a known group, or on the past")),
            }
        })
    });
    let options = FitOptions::new(0);
    for one in [
        options.clone().groups(&accounts),
        options.clone().times(&days),
    ] {
        assert!(pipeline.cross_validate(&x, &y, one).is_err());
    }
    let both = options.groups(&accounts).times(&days);
    assert!(
        pipeline.cross_validate(&x, &y, both.clone()).unwrap()[0]
            .rows()
            .len()
            > 7000
    );
    let comparison = compare(
        &[("only", pipeline)],
        &x,
        &y,
        &true,
        Guarantee::recall(0.8),
        both,
    );
    let printed = comparison.unwrap().fit().unwrap().to_string();
    assert!(
        printed.contains("no confidence about the future"),
        "{printed}"
    );
}
