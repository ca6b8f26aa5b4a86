use counterweight::metrics::{BestThreshold, BinaryCounts, ConfusionMatrix, Ranking};
use counterweight::{Error, Interval};
use serde_json::json;

use crate::common::{assert_stored, fixture, refusal};

#[test]
fn counts() -> Result<(), Error> {
    assert_stored("binary_counts", &BinaryCounts::new(1.0, 2.0, 0.5, 40.0)?);
    let refusal = |field, value| refusal::<BinaryCounts>("binary_counts", field, value);
    assert!(refusal("false_negatives", json!(-1.0)).contains("false_negatives"));
    assert!(refusal("version", json!(2)).contains("version 2"));
    Ok(())
}

#[test]
fn confusion_matrix() -> Result<(), Error> {
    let actual = ["fraud", "ok", "ok"].map(String::from);
    let predicted = ["fraud", "fraud", "ok"].map(String::from);
    let matrix = ConfusionMatrix::weighted(&actual, &predicted, &[0.5, 2.0, 7.0])?;
    let classes = ["fraud", "ok", "review"].map(String::from);
    assert_stored("confusion_matrix", &matrix.with_classes(classes)?);
    for (field, value, message) in [
        ("classes", json!(["ok", "fraud", "review"]), "unsorted"),
        ("declared", json!([true]), "`declared` has 1"),
        ("cells", json!([]), "in total"),
        ("cells", json!([[0, 3, 1.0]]), "positions"),
        ("cells", json!([[0, 0, 1.0], [0, 0, 1.0]]), "each cell once"),
        ("cells", json!([[0, 0, 2.0], [0, 1, -1.0]]), "0 or more"),
        ("cells", json!([[0, 0, 1e301]]), "in total"),
    ] {
        let found = refusal::<ConfusionMatrix<String>>("confusion_matrix", field, value);
        assert!(found.contains(message), "{found}");
    }
    Ok(())
}

#[test]
fn thresholds_survive_json_even_when_infinite() -> Result<(), Error> {
    let ranking = Ranking::new(&[0, 1], &[0.7, 0.1 + 0.2], &1)?;
    assert_stored(
        "best_threshold",
        &ranking.best_threshold(BinaryCounts::accuracy)?,
    );

    let best = ranking.best_threshold(|c| c.true_positives() / c.true_negatives())?;
    assert_eq!((best.threshold(), best.value()), (0.1 + 0.2, f64::INFINITY));
    let text = serde_json::to_string(&best).unwrap();
    assert_eq!(serde_json::from_str::<BestThreshold>(&text).unwrap(), best);
    for value in [json!(null), json!("nan")] {
        assert!(
            refusal::<BestThreshold>("best_threshold", "threshold", value).contains("expected")
        );
    }
    Ok(())
}

#[test]
fn an_interval_is_stored() {
    let interval: Interval = serde_json::from_value(fixture("stored/v1/interval.json")).unwrap();
    assert_eq!(format!("{interval:.2}"), "0.50 (95% interval 0.25 to 0.75)");
    assert_stored("interval", &interval);
    assert!(refusal::<Interval>("interval", "lower", json!(0.8)).contains("`upper`"));
    assert!(refusal::<Interval>("interval", "level", json!(95)).contains("`level`"));
}
