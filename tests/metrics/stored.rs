use counterweight::data::Weighted;
use counterweight::metrics::{BestThreshold, BinaryCounts, ConfusionMatrix, Ranking, Rate};
use counterweight::prevalence::Prevalence;
use counterweight::{Error, Interval};
use serde_json::json;

use crate::common::{assert_stored, fixture, refusal, round_trips};

#[test]
fn counts() -> Result<(), Error> {
    assert_stored("binary_counts", &BinaryCounts::new(1.0, 2.0, 0.5, 40.0)?);
    let refusal = |field, value| refusal::<BinaryCounts>("binary_counts", field, value);
    assert!(refusal("false_negatives", json!(-1.0)).contains("false_negatives"));
    assert!(refusal("version", json!(99)).contains("version 99"));
    Ok(())
}

#[test]
fn confusion_matrix() -> Result<(), Error> {
    let actual = ["fraud", "ok", "ok"].map(String::from);
    let predicted = ["fraud", "fraud", "ok"].map(String::from);
    let matrix = ConfusionMatrix::new(Weighted::counts(&actual, &[0.5, 2.0, 7.0]), &predicted)?;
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
        assert!(refusal::<BestThreshold>("best_threshold", "threshold", value).contains("number"));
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

#[test]
fn a_saved_threshold_still_flags_the_scores_tied_at_it() -> Result<(), Error> {
    // By default `serde_json` reads some of these numbers one bit too high.
    for score in (1..100).map(|votes| f64::from(votes) / 101.0) {
        let best = Ranking::new(&[0, 1], &[0.0, score], &1)?.best_threshold(BinaryCounts::f1)?;
        for (format, loaded) in round_trips(&best) {
            assert_eq!(loaded.threshold(), score, "{format:?}");
        }
    }
    Ok(())
}

#[test]
fn restated_counts_keep_their_rows() -> Result<(), Error> {
    let counts = BinaryCounts::new(6.0, 7.0, 2.0, 49.0)?.at_prevalence(0.5)?;
    let matrix = ConfusionMatrix::from_counts(&ndarray::array![[49.0, 7.0], [2.0, 6.0]], 0..2)?;
    let matrix = matrix.at_prevalence(&Prevalence::uniform(0..2)?)?;
    assert_stored("restated_counts", &counts);
    assert_stored("restated_matrix", &matrix);
    let recall = counts.interval(Rate::Recall, 0.95)?;
    for (_, loaded) in round_trips(&counts) {
        assert_eq!(loaded.interval(Rate::Recall, 0.95)?, recall);
    }
    for (_, loaded) in round_trips(&matrix) {
        assert_eq!(loaded.class(&1)?.interval(Rate::Recall, 0.95)?, recall);
    }
    for (_, loaded) in round_trips(&matrix.micro()) {
        assert!(loaded.interval(Rate::Recall, 0.95).is_err());
    }
    for sizes in [json!([56.0]), json!([56.0, -8.0])] {
        let basis = json!({"restated": sizes});
        assert!(
            refusal::<ConfusionMatrix<i32>>("restated_matrix", "basis", basis).contains("`basis`")
        );
    }
    Ok(())
}
