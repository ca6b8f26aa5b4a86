//! Calibration of real models' scores.

use counterweight::calibration::TemperatureScaling;
use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
use counterweight::resampling::{RandomOver, Resample};
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::defaults::{ISOTONIC, PLATT, POLICY};
use super::simulated::{cost, log_loss, logit};
use crate::common;

/// Rows to train on, to calibrate on and to test on, each with a third of every class.
fn thirds<L: Ord + Clone>(x: &Array2<f64>, y: &[L], seed: u64) -> [(Array2<f64>, Vec<L>); 3] {
    let mut rows: Vec<usize> = (0..y.len()).collect();
    let mut rng = common::rng(seed);
    rows.sort_by_cached_key(|&row| (&y[row], rng.random::<u64>()));
    [0, 1, 2].map(|part| {
        let rows: Vec<usize> = rows.iter().copied().skip(part).step_by(3).collect();
        (
            x.select(Axis(0), &rows),
            rows.iter().map(|&row| y[row].clone()).collect(),
        )
    })
}

/// Whether each row is outside the largest class.
fn rare(y: &Array1<String>) -> Vec<bool> {
    let classes: std::collections::BTreeSet<_> = y.iter().collect();
    let size = |class: &&String| y.iter().filter(|label| label == class).count();
    let largest = classes.into_iter().max_by_key(size).unwrap();
    y.iter().map(|label| label != largest).collect()
}

/// Trains on rows and labels, and gives the log odds of two sets of new rows.
type Model = fn(&Array2<f64>, &[bool], [&Array2<f64>; 2]) -> [Array1<f64>; 2];

const NAIVE_BAYES: Model = |x, y, new| {
    let least = 1e-9 * x.var_axis(Axis(0), 0.0).fold(0.0, |most, &v| v.max(most));
    let log_joint = |class: bool, new: &Array2<f64>| {
        let rows: Vec<usize> = (0..y.len()).filter(|&row| y[row] == class).collect();
        let own = x.select(Axis(0), &rows);
        let (mean, variance) = (
            own.mean_axis(Axis(0)).unwrap(),
            own.var_axis(Axis(0), 0.0) + least,
        );
        let terms = (new - &mean).pow2() / &variance + variance.ln();
        (rows.len() as f64).ln() - terms.sum_axis(Axis(1)) / 2.0
    };
    new.map(|new| log_joint(true, new) - log_joint(false, new))
};

const LOGISTIC: Model = |x, y, new| {
    let model = Logistic::new().fit(&Training::new(x, y).unwrap()).unwrap();
    new.map(|new| {
        model
            .probabilities(new.view())
            .unwrap()
            .column(1)
            .mapv(logit)
    })
};

/// The mean cost and log loss after Platt scaling, isotonic regression and a policy.
fn measure(name: &'static str, model: Model) -> [[f64; 2]; 3] {
    let data = common::data_set(name);
    let (y, mut means) = (rare(&data.y), [[0.0; 2]; 3]);
    for seed in 0..20 {
        let [train, held_out, test] = thirds(&data.x, &y, seed);
        let [z, new] = model(&train.0, &train.1, [&held_out.0, &test.0]);
        for (mean, calibrate) in means.iter_mut().zip([PLATT, ISOTONIC, POLICY]) {
            let p = calibrate(&held_out.1, &z, &new).unwrap();
            mean[0] += cost(&test.1, &p) / 20.0;
            mean[1] += log_loss(&test.1, &p) / 20.0;
        }
    }
    println!("{name}: {means:.4?}");
    means
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_policy_does_as_well_as_isotonic_regression_on_naive_bayes() {
    for name in ["page-blocks", "mammography", "german", "satimage"] {
        let [_, isotonic, policy] = measure(name, NAIVE_BAYES);
        assert!(policy[0] < 1.05 * isotonic[0], "{name}");
        assert!(isotonic[1].is_finite(), "{name}");
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_policy_does_as_well_as_platt_scaling_on_logistic_regression() {
    for name in common::DATA_SETS {
        let [platt, _, policy] = measure(name, LOGISTIC);
        assert!(policy[0] < 1.02 * platt[0], "{name}");
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn temperature_scaling_undoes_oversampling_on_page_blocks() {
    let data = common::data_set("page-blocks");
    let mut ratios = Array1::<f64>::zeros(5);
    for seed in 0..5 {
        let [train, held_out, test] = thirds(&data.x, &data.y.to_vec(), seed);
        let balanced = RandomOver::new()
            .resample(&train.0, &train.1, seed)
            .unwrap();
        let model = Logistic::new().fit(&Training::new(balanced.x(), balanced.y()).unwrap());
        let model = model.unwrap();
        let parts = [held_out, test].map(|(x, y)| (model.probabilities(x.view()).unwrap(), y));
        // The rarest class has nine rows in a part, so each part takes both roles.
        for [(said, y), (new, new_y)] in [[&parts[0], &parts[1]], [&parts[1], &parts[0]]] {
            let fitted = TemperatureScaling::new().fit(y, said).unwrap();
            let expected = fitted.apply(new).unwrap().sum_axis(Axis(0));
            for (at, class) in fitted.classes().iter().enumerate() {
                let rows = new_y.iter().filter(|&label| label == class).count();
                ratios[at] += expected[at] / rows as f64 / 10.0;
            }
        }
    }
    println!("{ratios:.2}");
    assert!(ratios.iter().all(|ratio| (0.8..1.25).contains(ratio)));
}
