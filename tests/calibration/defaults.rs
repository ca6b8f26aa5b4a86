//! Every calibrator and both policies, with default settings, on dirty or thin data.

use approx::assert_abs_diff_eq;
use counterweight::Result;
use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::pipeline::{MulticlassPolicy, Policy};
use ndarray::{Array1, Array2, array};

use super::simulated::{Population, columns, cost, draw, log_loss, logit, sigmoid};
use super::temperature::{sample, softmax};

pub(super) fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(19.0)).unwrap()
}

/// Fits to labels and log odds, and gives the probabilities of new log odds.
pub(super) type Calibrate = fn(&[bool], &Array1<f64>, &Array1<f64>) -> Result<Array1<f64>>;

fn logits(z: &Array1<f64>) -> Array2<f64> {
    Array2::from_shape_fn((z.len(), 2), |(row, class)| z[row] * class as f64)
}

pub(super) const PLATT: Calibrate =
    |y, z, new| Platt::fit(y, &z.mapv(sigmoid), &true)?.apply(&new.mapv(sigmoid));
pub(super) const ISOTONIC: Calibrate = |y, z, new| Isotonic::fit(y, z, &true)?.apply(new);
pub(super) const POLICY: Calibrate =
    |y, z, new| Policy::fit(y, &z.mapv(sigmoid), &true, costs())?.probabilities(&new.mapv(sigmoid));
pub(super) const MULTICLASS_POLICY: Calibrate = |y, z, new| {
    let costs = CostMatrix::new([false, true], &array![[0.0, 1.0], [19.0, 0.0]])?;
    let policy = MulticlassPolicy::fit(y, &columns(&z.mapv(sigmoid)), &costs)?;
    let p = policy.probabilities(&columns(&new.mapv(sigmoid)))?;
    Ok(p.column(1).to_owned())
};

const ALL: [(&str, Calibrate); 8] = [
    ("Platt", PLATT),
    ("Platt on scores", |y, z, new| {
        Platt::fit_scores(y, z, &true)?.apply(new)
    }),
    ("beta", |y, z, new| {
        Beta::fit(y, &z.mapv(sigmoid), &true)?.apply(&new.mapv(sigmoid))
    }),
    ("isotonic", ISOTONIC),
    ("temperature", |y, z, new| {
        let fitted = TemperatureScaling::new().fit(y, &columns(&z.mapv(sigmoid)))?;
        Ok(fitted
            .apply(&columns(&new.mapv(sigmoid)))?
            .column(1)
            .to_owned())
    }),
    ("temperature on logits", |y, z, new| {
        let fitted = TemperatureScaling::new().fit_logits(y, &logits(z))?;
        Ok(fitted.apply(&logits(new))?.column(1).to_owned())
    }),
    ("policy", POLICY),
    ("multiclass policy", MULTICLASS_POLICY),
];

#[test]
fn confident_mistakes_do_not_decide_the_calibration() {
    let (new_y, new) = draw(5000, 150, 2.0, 0);
    // Rows and their log odds. Rows 0 to 29 are positive.
    let damages: [&[(usize, f64)]; 6] = [
        &[(0, -230.0)],
        &[(0, -1e6)],
        &[(999, 1e6)],
        &[(0, 1e6), (999, -1e6)],
        &[(0, -230.0), (999, 230.0)],
        &[(0, -230.0), (1, -600.0), (2, -60.0)],
    ];
    let mut failures = Vec::new();
    for (name, calibrate) in ALL {
        let mean_cost = |damage: &[(usize, f64)]| {
            let of_seed = |seed| {
                let (y, mut z) = draw(1000, 30, 2.0, seed);
                damage.iter().for_each(|&(row, value)| z[row] = value);
                cost(&new_y, &calibrate(&y, &z, &new).unwrap())
            };
            (1..=4).map(of_seed).sum::<f64>() / 4.0
        };
        let clean = mean_cost(&[]);
        let ratios = damages.map(|damage| mean_cost(damage) / clean);
        println!("{name}: {clean:.3}, times {ratios:.2?}");
        failures.extend(ratios.iter().any(|&ratio| ratio > 1.1).then_some(name));
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn a_confident_mistake_among_few_positives_does_not_flatten_a_policy() {
    let new = Population::new(0.025, 2.0);
    for calibrate in [POLICY, MULTICLASS_POLICY] {
        let [clean, dirty] = [None, Some(-230.0)].map(|mistake| {
            let of_seed = |seed| {
                let (y, mut z) = draw(200, 5, 2.0, seed);
                z[0] = mistake.unwrap_or(z[0]);
                new.losses(&calibrate(&y, &z, &new.log_odds).unwrap())[0]
            };
            (0..20).map(of_seed).sum::<f64>()
        });
        assert!(dirty < 1.1 * clean, "{dirty} for {clean}");
    }
}

#[test]
fn a_confident_mistake_leaves_the_temperature_of_many_classes() {
    let (y, mut z) = sample(1000, &[2.0, 0.0, -1.0, -1.0]);
    let clean = TemperatureScaling::new().fit_logits(&y, &z).unwrap();
    z[[0, y[0]]] = -1e5;
    let fitted = TemperatureScaling::new().fit_logits(&y, &z).unwrap();
    assert_abs_diff_eq!(fitted.temperature(), clean.temperature(), epsilon = 0.15);
}

#[test]
fn mistakes_that_recur_keep_a_low_log_loss_and_the_ranking() {
    let dirty = |seed| {
        let (y, mut z) = draw(4000, 200, 2.0, seed);
        (0..4000)
            .step_by(20)
            .for_each(|row| z[row] = -200.0 - row as f64 / 40.0);
        (y, z)
    };
    let ((y, z), (new_y, new)) = (dirty(1), dirty(2));
    let isotonic = log_loss(&new_y, &ISOTONIC(&y, &z, &new).unwrap());
    for (name, calibrate) in ALL.into_iter().filter(|(name, _)| *name != "isotonic") {
        let found = log_loss(&new_y, &calibrate(&y, &z, &new).unwrap());
        assert!(found < 1.05 * isotonic, "{name}: {found} for {isotonic}");
        let p = calibrate(&y, &z, &array![-300.0, -200.0, -20.0, -3.0, 5.0, 20.0]).unwrap();
        assert!(p.iter().is_sorted_by(|a, b| a < b), "{name}: {p}");
    }
}

#[test]
fn few_positives_never_reverse_the_model() {
    let ends = array![-7.0, 4.0];
    let scores = array![0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.5];
    let lowest_is_positive = ((0..10).map(|row| row == 0).collect(), scores.mapv(logit));
    let samples = (0..60).map(|seed| draw(200, 5, 0.3, seed));
    for (y, z) in samples.chain([lowest_is_positive]) {
        for (name, calibrate) in ALL {
            let p = calibrate(&y, &z, &ends).unwrap();
            let may_be_flat = ["beta", "isotonic"].contains(&name);
            assert!(p[0] < p[1] || (may_be_flat && p[0] == p[1]), "{name}: {p}");
        }
    }
}

#[test]
fn the_other_classs_probabilities_are_refused() {
    let (y, z) = draw(1000, 30, 2.0, 1);
    for (name, calibrate) in ALL {
        let found = calibrate(&y, &-&z, &-&z);
        if name == "Platt on scores" {
            // Raw scores may run either way.
            let forwards = calibrate(&y, &z, &z).unwrap();
            assert_abs_diff_eq!(found.unwrap(), forwards, epsilon = 1e-9);
        } else {
            assert!(
                found.is_err_and(|error| error.to_string().contains("backwards")),
                "{name}"
            );
        }
    }
}

#[test]
fn isotonic_regression_rules_no_class_out() {
    for seed in 0..20 {
        let ((y, z), (new_y, new)) = (draw(400, 50, 1.5, seed), draw(2000, 250, 1.5, !seed));
        let found = log_loss(&new_y, &ISOTONIC(&y, &z, &new).unwrap());
        assert!(
            found < 1.2 * log_loss(&new_y, &new.mapv(sigmoid)),
            "{found}"
        );
    }
    let heavy = Isotonic::fit(Weighted::counts(&[0, 1], &[1e200; 2]), &[0.0, 1.0], &1).unwrap();
    let p = heavy.apply(&[0.0_f32, 1.0]).unwrap();
    assert!(0.0 < p[0] && p[1] < 1.0, "{p}");
}

#[test]
fn temperature_scaling_undoes_a_wrong_prior() {
    let (y, z) = sample(3000, &[3.0, 0.0, -1.0]);
    let p = softmax(&z);
    let calibrated = TemperatureScaling::new()
        .fit(&y, &p)
        .unwrap()
        .apply(&p)
        .unwrap();
    for class in 0..3 {
        let rows = y.iter().filter(|&&label| label == class).count();
        assert_abs_diff_eq!(calibrated.column(class).sum(), rows as f64, epsilon = 1e-4);
    }
}

#[test]
fn weights_that_sum_to_one_calibrate_as_no_weights_do() {
    let (y, mut z) = draw(1000, 30, 2.0, 1);
    z[0] = -230.0;
    let (p, w) = (z.mapv(sigmoid), [0.001; 1000]);
    let scaling = TemperatureScaling::new();
    let both = columns(&p);
    let weighted = [
        Platt::fit(Weighted::counts(&y, &w), &p, &true)
            .unwrap()
            .apply(&p),
        Beta::fit(Weighted::counts(&y, &w), &p, &true)
            .unwrap()
            .apply(&p),
        Isotonic::fit(Weighted::counts(&y, &w), &p, &true)
            .unwrap()
            .apply(&p),
    ];
    let plain = [
        Platt::fit(&y, &p, &true).unwrap().apply(&p),
        Beta::fit(&y, &p, &true).unwrap().apply(&p),
        Isotonic::fit(&y, &p, &true).unwrap().apply(&p),
    ];
    for (found, expected) in weighted.into_iter().zip(plain) {
        assert_abs_diff_eq!(found.unwrap(), expected.unwrap(), epsilon = 1e-9);
    }
    let [found, expected] = [
        scaling.fit(Weighted::counts(&y, &w), &both),
        scaling.fit(&y, &both),
    ]
    .map(|fitted| fitted.unwrap().apply(&both).unwrap());
    assert_abs_diff_eq!(found, expected, epsilon = 1e-9);
}

#[test]
fn one_light_row_does_not_make_separable_rows_certain() {
    let (y, p) = ([0, 0, 0, 1, 1], columns(&array![0.1, 0.1, 0.1, 0.9, 0.9]));
    let fitted =
        TemperatureScaling::new().fit(Weighted::counts(&y, &[1e-9, 1.0, 1.0, 1.0, 1.0]), &p);
    assert!(fitted.unwrap().apply(&p).unwrap()[[0, 1]] > 0.02);
}
