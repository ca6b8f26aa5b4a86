//! Missing values, extremes, categories and sparse columns.

use counterweight::data::{Row, Table, Weighted};
use counterweight::metrics::Ranking;
use counterweight::pipeline::{Boosted, Classifier, Learner, Pipeline, Training};
use counterweight::resampling::{RandomOver, SparseRows};
use ndarray::{Array1, Array2, Axis, array};
use rand::RngExt;

use super::{curved, fit, log_loss, predict};
use crate::common;
use crate::pipeline::costs;

#[test]
fn missing_and_infinite_cells_are_told_apart() {
    let values = [
        f64::NAN,
        f64::NEG_INFINITY,
        f64::MIN,
        0.0,
        f64::MAX,
        f64::INFINITY,
    ];
    let x = Array2::from_shape_fn((600, 1), |(row, _)| values[row % 6]);
    for marked in 0..6 {
        let y: Vec<bool> = (0..600).map(|row| row % 6 == marked).collect();
        let p = predict(&fit(&Boosted::new().trees(40), &x, &y), &x);
        assert!(
            p.iter().zip(&y).all(|(&p, &label)| (p > 0.5) == label),
            "{marked}"
        );
    }
}

#[test]
fn what_training_lacked_goes_with_the_common_rows() {
    for rare in [0.0, 9.0] {
        let x = Array2::from_shape_fn((1000, 1), |(row, _)| (row % 10) as f64);
        let y: Vec<bool> = x.iter().map(|&cell| cell == rare).collect();
        let p = predict(
            &fit(&Boosted::new().trees(30), &x, &y),
            &array![[f64::NAN], [rare]],
        );
        assert!(p[0] < 0.05 && p[1] > 0.8, "{p}");
        let model = fit(&Boosted::new().trees(30).categorical_columns(&[0]), &x, &y);
        let p = predict(&model, &array![[f64::NAN], [77.0], [-0.5], [rare]]);
        assert!(
            p[0] < 0.05 && p[1] == p[0] && p[2] == p[0] && p[3] > 0.8,
            "{p}"
        );
    }
}

#[test]
fn a_rare_class_in_the_far_tail_of_a_column_is_found() {
    let x = common::gaussian(100_000, 1, 1);
    let y: Vec<bool> = x.iter().map(|&cell| cell > 3.5).collect();
    let p = predict(&fit(&Boosted::new().trees(30), &x, &y), &x);
    assert!(Ranking::new(&y, &p, &true).unwrap().average_precision() > 0.8);
}

/// One level in ten is risky, whatever its code.
fn by_level(rows: usize, levels: u32, seed: u64) -> (Array2<f64>, Vec<bool>, Array1<f64>) {
    let mut rng = common::rng(seed);
    let x = Array2::from_shape_simple_fn((rows, 1), || f64::from(rng.random_range(0..levels)));
    let truth = x
        .column(0)
        .mapv(|level| if level * 7.0 % 10.0 == 3.0 { 0.5 } else { 0.01 });
    let y = truth.iter().map(|&p| rng.random_bool(p)).collect();
    (x, y, truth)
}

#[test]
fn levels_are_learnt_however_many() {
    for (rows, levels, within) in [
        (3000, 40, 1.05),
        (10_000, 254, 1.1),
        (10_000, 255, 1.1),
        (600_000, 100_000, 1.45),
    ] {
        let ((x, y, _), (new, actual, truth)) =
            (by_level(rows, levels, 1), by_level(10_000, levels, 2));
        let model = fit(
            &Boosted::new()
                .trees(25)
                .leaves(4)
                .learning_rate(0.3)
                .categorical_columns(&[0]),
            &x,
            &y,
        );
        let ratio = log_loss(&actual, &predict(&model, &new)) / log_loss(&actual, &truth);
        assert!(ratio < within, "{ratio} with {levels} levels");
    }
}

#[test]
fn an_id_leaks_no_label() {
    let (mut x, y, _) = curved(2000, 1);
    x.column_mut(2).assign(&Array1::range(0.0, 2000.0, 1.0));
    let learner = Boosted::new().trees(30).categorical_columns(&[2]);
    assert_eq!(fit(&learner, &x, &y).importances().unwrap()[2], 0.0);

    // Nor do copies, whether the input has them or a sampler makes them.
    let thrice = Vec::from_iter((0..6000).map(|row| row % 2000));
    let labels = Vec::from_iter(thrice.iter().map(|&row| y[row]));
    assert_eq!(
        fit(&learner, &x.select(Axis(0), &thrice), &labels)
            .importances()
            .unwrap()[2],
        0.0
    );
    let pipeline = Pipeline::new(learner)
        .sampler(RandomOver::new())
        .calibrate(false);
    let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 0).unwrap();
    assert_eq!(fitted.models()[0].importances().unwrap()[2], 0.0);
}

#[test]
fn many_levels_of_noise_do_no_harm() {
    let sample = |seed, levels: f64| {
        let (mut x, y, _) = curved(6000, seed);
        x.column_mut(2)
            .mapv_inplace(|cell| (cell.abs() * 1e6).floor() % levels);
        (x, y)
    };
    let loss = |levels| {
        let ((x, y), (new, actual)) = (sample(1, levels), sample(2, levels));
        log_loss(
            &actual,
            &predict(
                &fit(&Boosted::new().categorical_columns(&[2]), &x, &y),
                &new,
            ),
        )
    };
    let clean = loss(1.0);
    for levels in [30.0, 250.0, 2000.0] {
        assert!(
            loss(levels) < 1.06 * clean,
            "{} for {clean} with {levels} levels",
            loss(levels)
        );
    }
}

/// Each level has one row for each class, so holding out whole rows would reverse its rate.
#[test]
fn an_aggregated_table_teaches_what_its_cases_would() {
    for levels in [20, 400] {
        let x = Array2::from_shape_fn((2 * levels, 1), |(row, _)| (row / 2) as f64);
        let y: Vec<bool> = (0..2 * levels).map(|row| row % 2 == 1).collect();
        let (mut rng, rate) = (common::rng(1), |level: usize| [0.4, 0.02, 0.02][level % 3]);
        let counts = Vec::from_iter((0..levels).flat_map(|level| {
            let rare = (0..100).filter(|_| rng.random_bool(rate(level))).count() as f64;
            [100.0 - rare, rare]
        }));
        let rows = Training::new(&x, Weighted::counts(&y, &counts)).unwrap();
        let p = predict(
            &Boosted::new().categorical_columns(&[0]).fit(&rows).unwrap(),
            &x,
        );
        let errors = (0..levels).map(|level| (p[2 * level] - rate(level)).abs());
        let error = errors.sum::<f64>() / levels as f64;
        assert!(error < 0.025, "{error} with {levels} levels");
    }
}

#[test]
fn a_table_is_served_by_name() {
    let carriers = (0..900).map(|row| ["AA", "UA", "EV"][row % 3]);
    let wind = (0..900).map(|row| (row % 7 > 0).then_some(row % 31));
    let x = Table::builder()
        .category("carrier", carriers)
        .number("wind", wind)
        .build()
        .unwrap();
    let y: Vec<bool> = (0..900).map(|row| row % 3 == 1 && row % 7 == 0).collect();
    let fitted = Pipeline::new(Boosted::new())
        .fit_binary(&x, &y, &true, costs(), 0)
        .unwrap();
    let flags = |carrier, wind| {
        fitted
            .flags(Row::new().with("wind", wind).with("carrier", carrier))
            .unwrap()
    };
    assert!(flags("ua", "") && !flags("UA", "3") && !flags("AA", "") && !flags("ZZ", ""));
}

#[test]
fn empty_sparse_columns_cost_nothing() {
    let y: Vec<bool> = (0..600).map(|row| row % 10 == 0).collect();
    let columns: Vec<usize> = (0..600)
        .flat_map(|row| [(row % 10) << 20, (row + 10) << 20])
        .collect();
    let (starts, values) = (Vec::from_iter((0..=1200).step_by(2)), vec![0.5; 1200]);
    let x = SparseRows::new(1 << 30, &starts, &columns, &values).unwrap();
    let model = Boosted::new()
        .trees(30)
        .fit(&Training::new(&x, &y).unwrap())
        .unwrap();
    let p = model.sparse_probabilities(&x).unwrap();
    assert!(
        p.column(1)
            .iter()
            .zip(&y)
            .all(|(&p, &label)| (p > 0.5) == label)
    );
}
