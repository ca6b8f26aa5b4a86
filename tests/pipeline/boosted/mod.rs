//! The boosted learner.

mod columns;
mod oracle;
mod stopping;
mod stored;

use std::ops::ControlFlow;
use std::sync::Mutex;

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{self, Losses};
use counterweight::pipeline::{Boosted, BoostedModel, Classifier, Learner, Training};
use counterweight::resampling::Context;
use counterweight::weighting::Loss;
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use crate::common;

/// About 6% are positive, mostly where the first two columns have the same sign and are large. The
/// third is noise. The last array is the true probability.
fn curved(rows: usize, seed: u64) -> (Array2<f64>, Vec<bool>, Array1<f64>) {
    let (x, mut rng) = (common::gaussian(rows, 3, seed), common::rng(!seed));
    let truth = x.map_axis(Axis(1), |row| {
        1.0 / (1.0 + (4.0 - 1.5 * row[0] * row[1]).exp())
    });
    let y = truth.iter().map(|&p| rng.random_bool(p)).collect();
    (x, y, truth)
}

fn fit(learner: &Boosted, x: &Array2<f64>, y: &[bool]) -> BoostedModel {
    learner.fit(&Training::new(x, y).unwrap()).unwrap()
}

/// The probability of `true`.
fn predict(model: &BoostedModel, x: &Array2<f64>) -> Array1<f64> {
    model.probabilities(x.view()).unwrap().column(1).to_owned()
}

fn log_loss(y: &[bool], p: &Array1<f64>) -> f64 {
    Losses::binary(y, p, &true).unwrap().log_loss()
}

/// The share of what the true probabilities save over the prevalence that `model` saves too.
fn skill(model: &BoostedModel) -> f64 {
    let (x, y, truth) = curved(20_000, 99);
    let constant = log_loss(&y, &Array1::from_elem(y.len(), truth.mean().unwrap()));
    (constant - log_loss(&y, &predict(model, &x))) / (constant - log_loss(&y, &truth))
}

#[test]
fn sampling_the_common_class_keeps_the_probabilities_true() {
    let ((x, y, _), (new, _, truth)) = (curved(40_000, 1), curved(20_000, 2));
    let model = fit(&Boosted::new().trees(80).leaves(8), &x, &y);
    let mean = predict(&model, &x).mean().unwrap();
    let prevalence = y.iter().filter(|&&label| label).count() as f64 / y.len() as f64;
    assert!(
        (mean / prevalence - 1.0).abs() < 0.03,
        "{mean} for {prevalence}"
    );
    // The rows that are seldom drawn are not overrated.
    let (p, unlikely) = (predict(&model, &new), truth.mapv(|p| f64::from(p < 0.03)));
    assert!((p.dot(&unlikely) / truth.dot(&unlikely) - 1.0).abs() < 0.25);
    assert!(skill(&model) > 0.85, "{}", skill(&model));
}

#[test]
fn the_bits_depend_on_the_seed_alone() {
    let (mut x, y, _) = curved(30_000, 1);
    x.column_mut(2).mapv_inplace(|cell| (300.0 * cell).round());
    let wide = ndarray::concatenate(Axis(1), &[x.view(); 4]).unwrap();
    let learner = Boosted::new()
        .categorical_columns(&[2])
        .learning_rate(1.0)
        .leaves(6);
    let seeded = |x: &Array2<f64>, seed| {
        let rows = Training::new(x, &y)
            .unwrap()
            .with_context(Context::new(seed));
        let model = learner.fit(&rows).unwrap();
        (predict(&model, x), model)
    };
    let expected = common::on_threads(1, || seeded(&wide, 1));
    for (threads, x) in [2, 5].into_iter().zip(common::layouts(&wide).iter().rev()) {
        assert!(common::on_threads(threads, || seeded(x, 1)) == expected);
    }
    assert!(seeded(&wide, 2) != expected);
}

#[test]
fn one_row_gets_the_bits_of_a_batch() {
    let (mut x, y, _) = curved(700, 1);
    x.column_mut(2).mapv_inplace(|cell| {
        if cell > 1.0 {
            f64::NAN
        } else {
            (4.0 * cell).round()
        }
    });
    let classes: Vec<u8> = (0..700)
        .map(|row| u8::from(y[row]) + u8::from(x[[row, 2]] % 2.0 == 0.0))
        .collect();
    for y in [y.iter().map(|&label| u8::from(label)).collect(), classes] {
        let learner = Boosted::new().trees(20).categorical_columns(&[2]);
        let model = learner.fit(&Training::new(&x, &y).unwrap()).unwrap();
        let all = model.probabilities(x.view()).unwrap();
        let mut one = vec![0.0; all.ncols()];
        for (row, expected) in x.rows().into_iter().zip(all.rows()) {
            model.row_probabilities(row, &mut one).unwrap();
            assert_eq!(one, expected.to_vec());
        }
        assert!(model.row_probabilities(x.row(0), &mut [0.0; 4]).is_err());
        assert!(model.row_probabilities(x.column(0), &mut one).is_err());
        assert!(model.probabilities(x.t()).is_err());
    }
}

#[test]
fn sampling_weights_of_any_scale_undo_undersampling() {
    let (x, y, _) = curved(30_000, 1);
    let kept: Vec<usize> = (0..y.len())
        .filter(|&row| y[row] || row % 20 == 0)
        .collect();
    let (x, y) = (
        x.select(Axis(0), &kept),
        Vec::from_iter(kept.iter().map(|&row| y[row])),
    );
    let models = [1.0, 2_f64.powi(-400), 2_f64.powi(400)].map(|scale| {
        let weights = Vec::from_iter(
            y.iter()
                .map(|&rare| if rare { scale } else { 20.0 * scale }),
        );
        let rows = Training::new(&x, Weighted::sampled(&y, &weights)).unwrap();
        Boosted::new().trees(60).leaves(8).fit(&rows).unwrap()
    });
    assert!(models[0] == models[1] && models[0] == models[2]);
    assert!(skill(&models[0]) > 0.75, "{}", skill(&models[0]));

    let rows = Training::new(&x, &y).unwrap();
    for (positive, offset) in [(true, 20_f64.ln()), (false, -(20_f64.ln()))] {
        let learner = Boosted::new().leaves(8);
        let model = learner
            .fit_with_offsets(&rows, &vec![offset; y.len()], &positive)
            .unwrap();
        assert!(skill(&model) > 0.75, "{}", skill(&model));
    }
}

#[test]
fn rows_of_no_weight_play_no_part() {
    let (x, y, _) = curved(600, 1);
    let weights = Vec::from_iter((0..600).map(|row| f64::from(row < 400)));
    let (mut other_x, mut other_y) = (x.clone(), y.clone());
    other_x.slice_mut(ndarray::s![400.., ..]).fill(1e9);
    other_y[400..].fill(true);
    let [a, b] = [(x, y), (other_x, other_y)].map(|(x, y)| {
        Boosted::new()
            .fit(&Training::new(&x, Weighted::sampled(&y, &weights)).unwrap())
            .unwrap()
    });
    assert!(a == b);
}

#[test]
fn focal_loss_ranks_alike_and_draws_probabilities_to_the_middle() {
    let ((x, y, _), (new, actual, truth)) = (curved(5000, 1), curved(5000, 2));
    let learner = Boosted::new().trees(80).leaves(8).loss(Loss::focal(2.0));
    let p = predict(&fit(&learner, &x, &y), &new);
    let auc = |p: &Array1<f64>| metrics::roc_auc(&actual, p, &true).unwrap();
    assert!(auc(&p) > auc(&truth) - 0.05 && p.sum() > 2.0 * truth.sum());
}

#[test]
fn importances_find_the_columns_that_matter() {
    let (x, y, _) = curved(5000, 1);
    let shares = fit(&Boosted::new().trees(30).leaves(4), &x, &y)
        .importances()
        .unwrap();
    assert!(
        (shares.sum() - 1.0).abs() < 1e-12 && shares[0].min(shares[1]) > 4.0 * shares[2],
        "{shares}"
    );

    let blind = fit(&Boosted::new(), &Array2::ones((5000, 2)), &y);
    assert_eq!(blind.importances().unwrap().to_vec(), [0.0; 2]);
}

#[test]
fn it_reports_progress_and_can_be_cancelled() {
    let (x, y, _) = curved(500, 1);
    for learner in [Boosted::new(), Boosted::new().trees(9)] {
        let run = |stop_at: usize| {
            let seen = Mutex::new(Vec::new());
            let context = Context::new(0).on_progress(|progress| {
                let mut seen = seen.lock().unwrap();
                seen.push(progress.fraction());
                if seen.len() == stop_at {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            let model = learner.fit(&Training::new(&x, &y).unwrap().with_context(context));
            (model, seen.into_inner().unwrap())
        };
        let (model, seen) = run(0);
        assert!(model.unwrap() == fit(&learner, &x, &y) && seen.last() == Some(&1.0));
        for stop_at in [1, 5, seen.len()] {
            let (model, seen) = run(stop_at);
            assert!(matches!(model, Err(Error::Cancelled)) && seen.len() == stop_at);
        }
    }
}

#[test]
fn bad_options_are_named() {
    let (x, y, _) = curved(100, 1);
    let plain = Boosted::new;
    for (learner, name) in [
        (plain().trees(0), "trees"),
        (plain().trees(usize::MAX), "trees"),
        (plain().leaves(1), "leaves"),
        (plain().leaves(257), "leaves"),
        (plain().learning_rate(0.0), "learning_rate"),
        (plain().learning_rate(f64::NAN), "learning_rate"),
        (plain().penalty(0.0), "penalty"),
        (plain().loss(Loss::focal(-1.0)), "gamma"),
        (plain().categorical_columns(&[3]), "categorical_columns"),
    ] {
        let error = learner.fit(&Training::new(&x, &y).unwrap()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}
