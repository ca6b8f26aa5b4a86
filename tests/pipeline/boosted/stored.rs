//! The saved form of a model.

use counterweight::pipeline::{AnyModel, Boosted, BoostedModel, Classifier};
use ndarray::array;
use serde_json::{Value, json};

use super::{curved, fit, predict};
use crate::common;

const NAME: &str = "boosted_model";

#[test]
fn the_fixture_keeps_its_meaning() {
    let model: BoostedModel = serde_json::from_value(common::newest_fixture(NAME)).unwrap();
    common::assert_stored(NAME, &model);
    let nan = f64::NAN;
    let x = array![
        [0.5, 0.0, 7.0],
        [0.6, 0.0, 7.0],
        [nan, 0.0, 3.0],
        [2.5, 0.0, 9.0],
        [2.5, 0.0, nan]
    ];
    let logits = array![-1.0 - 0.25, 0.5 - 0.25, 2.0 - 0.25, 0.5 + 0.75, 2.0 + 0.75] - 3.0;
    approx::assert_abs_diff_eq!(
        predict(&model, &x),
        logits.mapv(|z: f64| 1.0 / (1.0 + (-z).exp())),
        epsilon = 1e-15
    );
    assert_eq!(
        (model.trees(), model.importances().unwrap()),
        (2, array![0.75, 0.0, 0.25])
    );
    let any = json!({"boosted": common::newest_fixture(NAME)});
    assert_eq!(
        serde_json::from_value::<AnyModel>(any).unwrap(),
        model.into()
    );
}

#[test]
fn a_fitted_model_comes_back_whole() {
    let (mut x, y, _) = curved(3000, 1);
    x.column_mut(0).mapv_inplace(|cell| (cell * 200.0).round());
    x.column_mut(1)
        .mapv_inplace(|cell| if cell < -2.0 { f64::NEG_INFINITY } else { cell });
    x.column_mut(2).mapv_inplace(f64::round);
    common::assert_round_trips(&fit(
        &Boosted::new().trees(8).categorical_columns(&[0, 2]),
        &x,
        &y,
    ));
}

#[test]
fn damage_is_refused_by_name() {
    for (pointer, value, name) in [
        ("/ncols", json!(2), "features"),
        ("/intercepts", json!([]), "intercepts"),
        ("/intercepts", json!([0, 0]), "intercepts"),
        ("/intercepts", json!([0, 0, 0]), "trees"),
        ("/intercepts/0", json!("inf"), "intercepts"),
        ("/features/0/gain", json!(-1), "gain"),
        ("/features/0/bins/cuts", json!([2, 1]), "cuts"),
        (
            "/features/0/bins/cuts",
            json!(Vec::from_iter(0..255)),
            "cuts",
        ),
        ("/features/1/bins/levels/bins", json!([1]), "codes"),
        ("/trees/0/splits/1/0", json!(2), "splits"),
        ("/trees/0/splits/0/1", json!(2), "splits"),
        (
            "/trees/0/splits/0/2",
            json!({"missing_or_from": 0}),
            "splits",
        ),
        ("/trees/0/values", json!([0, 0]), "values"),
        ("/trees/0/values/0", json!(1e300), "values"),
    ] {
        let mut saved = common::newest_fixture(NAME);
        *saved.pointer_mut(pointer).unwrap() = value;
        let error = serde_json::from_value::<BoostedModel>(saved).unwrap_err();
        assert!(error.to_string().contains(name), "{pointer}: {error}");
    }
}

/// Where the numbers are, below `pointer`.
fn numbers(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Array(all) => (all.iter().zip(0..))
            .flat_map(|(v, at)| numbers(v, format!("{pointer}/{at}")))
            .collect(),
        Value::Object(all) => all
            .iter()
            .flat_map(|(key, v)| numbers(v, format!("{pointer}/{key}")))
            .collect(),
        _ => vec![pointer],
    }
}

#[test]
fn whatever_loads_gives_probabilities() {
    let (saved, mut loaded) = (common::newest_fixture(NAME), 0);
    let x = array![[0.5, 0.0, 7.0], [f64::NAN, 0.0, f64::NAN], [9.0, 0.0, 3.0]];
    for pointer in numbers(&saved, String::new()) {
        for value in [
            json!(0),
            json!(1),
            json!(2),
            json!(255),
            json!(u64::MAX),
            json!("-inf"),
            json!(-1e200),
        ] {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(&pointer).unwrap() = value;
            let model = serde_json::from_value::<BoostedModel>(damaged).ok();
            if let Some((model, Ok(p))) = model
                .as_ref()
                .map(|model| (model, model.probabilities(x.view())))
            {
                let mut one = [0.0; 2];
                model.row_probabilities(x.row(1), &mut one).unwrap();
                assert!(
                    p.iter().all(|p| (0.0..=1.0).contains(p)) && p.row(1).to_vec() == one,
                    "{pointer}"
                );
                loaded += 1;
            }
        }
    }
    assert!(loaded > 50);
}
