//! The saved form of a model.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::pipeline::{Classifier, Logistic, LogisticModel};
use ndarray::{Array1, Array2, array};
use serde_json::json;

use super::{assert_effects_add_up, blobs, fit, predict};
use crate::common::{self, Format};

const NAME: &str = "logistic_model";

#[test]
fn the_fixture_keeps_its_meaning() {
    let saved = common::fixture(&format!("stored/v1/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    common::assert_round_trips(&model);

    let nan = f64::NAN;
    let x = array![
        [1.0, 14.0, 0.0],
        [4.0, nan, 9.0],
        [nan, 10.0, nan],
        [2.0, 8.0, 0.0]
    ];
    let logits = array![-2.0 + 1.0 + 0.25, -2.0 - 1.0 + 3.0, -2.0 + 0.75, -2.0 - 0.5];
    let expected = logits.mapv(|logit: f64| 1.0 / (1.0 + (-logit).exp()));
    assert_abs_diff_eq!(predict(&model, &x).column(1), expected, epsilon = 1e-15);
}

#[test]
fn the_fixture_reads_in_the_units_of_its_columns() {
    let saved = common::fixture(&format!("stored/v1/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    assert_eq!(model.intercepts().unwrap(), array![4.5, -4.5]);
    for (column, value, effect) in [
        (0, 1.0, 0.25),
        (0, 4.0, -1.0),
        (0, 2.0, 0.0),
        (0, f64::NAN, 0.75),
        (1, 1.0, 0.25),
        (1, -8.0, -2.0),
        (1, f64::NAN, 2.5 + 3.0),
        (2, 9.0, 0.0),
    ] {
        let effects = model.effects(column, value).unwrap();
        assert_eq!(effects, array![-effect, effect]);
    }
    for (column, coefficient) in [0.0, 0.25, 0.0].into_iter().enumerate() {
        assert_eq!(
            model.coefficients(column).unwrap(),
            array![-coefficient, coefficient]
        );
    }
    assert!(model.coefficients(3).is_err());
    assert!(model.effects(3, 1.0).is_err() && model.effects(0, f64::INFINITY).is_err());
}

#[test]
fn a_model_of_version_1_has_no_bounds() {
    let saved = common::fixture(&format!("stored/v1/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    assert_eq!(model.effects(1, 4e100).unwrap()[1], 1e100);

    // Version 1 without field names: one numeric column, with a tiny deviation.
    let bytes =
        Format::Postcard.save(&(1_u32, vec![(1_u8, 0.0, 1e-9, false)], vec![vec![0.0, 1.0]]));
    let model: LogisticModel = Format::Postcard.load(&bytes.unwrap()).unwrap();
    assert_abs_diff_eq!(model.effects(0, 1.0).unwrap()[1], 1e9, epsilon = 1e-6);
    let vast = model.probabilities(array![[f64::MAX]].view());
    assert!(matches!(vast, Err(Error::OutOfRange { .. })));
}

#[test]
fn the_fixture_of_version_2_keeps_its_meaning() {
    let saved = common::fixture(&format!("stored/v2/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    common::assert_stored(NAME, &model);
    assert_eq!(model.intercepts().unwrap(), array![4.5, -4.5]);
    // The bounds are 2 and 18, and the outliers run from 118 to 218.
    for (value, effect) in [
        (-1e300, 0.5),
        (2.0, 0.5),
        (18.0, 4.5),
        (68.0, 3.5 - 1.0),
        (118.0, 2.5 - 2.0),
        (168.0, 2.5 - 2.0 + 0.5),
        (1e300, 2.5 - 2.0 + 1.0),
        (f64::NAN, 2.5 + 3.0),
    ] {
        assert_eq!(model.effects(1, value).unwrap()[1], effect);
        assert_effects_add_up(&model, &array![[4.0, value, 0.0]]);
    }
}

/// Three classes, with categories, a gap and outliers.
fn fitted() -> (LogisticModel, Array2<f64>) {
    let (mut x, y) = blobs(60, 3, 3);
    let codes = [
        4000000000000002.0,
        f64::from(250.01_f32),
        f64::from(0.1_f32),
        1.0,
    ];
    x.column_mut(0)
        .assign(&Array1::from_shape_fn(60, |row| codes[row % 4]));
    (x[[0, 0]], x[[1, 1]], x[[2, 1]]) = (f64::NAN, -9999.0, 1e300);
    let model = fit(&Logistic::new().categorical_columns(&[0]), &x, &y).unwrap();
    (model, x)
}

#[test]
fn every_format_keeps_every_bit_of_codes_and_coefficients() {
    common::assert_round_trips(&fitted().0);
}

#[test]
fn no_length_in_a_file_is_trusted() {
    let (model, x) = fitted();
    let bytes = Format::Postcard.save(&model).unwrap();
    let mut refused = 0;
    for at in 0..bytes.len() {
        let vast = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
        let damaged = [&bytes[..at], &vast, &bytes[at + 1..]].concat();
        match Format::Postcard.load::<LogisticModel>(&damaged) {
            Err(_) => refused += 1,
            // The damage fell on a number.
            Ok(model) => assert!(
                model
                    .probabilities(x.view())
                    .map_or(true, |p| p.dim() == (60, 3))
            ),
        }
    }
    assert!(refused > bytes.len() / 2);
}

#[test]
fn loading_refuses_what_no_fit_gives() {
    let column = |values| json!([{ "values": values, "gaps": false }]);
    let flat = json!({ "numbers": { "mean": 0.0, "deviation": 0.0 } });
    let tails = |bound: f64, nearest: f64| {
        let lower = json!({ "bound": bound, "groups": [] });
        json!([[lower, { "bound": 18, "groups": [[nearest, 218]] }]])
    };
    let numbers = json!({ "numbers": { "mean": 10, "deviation": 2 } });
    let levels = |codes: [u8; 2]| {
        let column = json!({ "values": { "levels": codes }, "gaps": false });
        json!([column, { "values": numbers, "gaps": false }])
    };
    let eight = [0.0; 8];
    for (field, value, message) in [
        ("version", json!(99), "newer release"),
        ("version", json!(1), "unknown field `sparse`"),
        ("tails", json!([]), "`tails`"),
        ("tails", tails(11.0, 118.0), "`tails`"),
        ("tails", tails(2.0, 300.0), "`tails`"),
        ("tails", tails(2.0, 17.0), "`tails`"),
        ("columns", json!([]), "`columns`"),
        ("columns", levels([2, 1]), "`levels`"),
        ("columns", levels([1, 1]), "`levels`"),
        ("columns", column(flat), "`deviation`"),
        ("coefficients", json!([]), "0 lists"),
        ("coefficients", json!([eight, eight]), "2 lists"),
        ("coefficients", json!([eight, eight, [0.0]]), "has 1 column"),
    ] {
        let refusal = common::refusal::<LogisticModel>(NAME, field, value);
        assert!(refusal.contains(message), "{refusal}");
    }
}
