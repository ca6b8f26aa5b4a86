//! Classes that are misspelt, in another order, or not the same in two batches.

use counterweight::Error;
use counterweight::metrics::*;
use ndarray::array;

const Y: [&str; 4] = ["ok", "fraud", "ok", "fraud"];
const P: [f64; 4] = [0.1, 0.2, 0.3, 0.9];
const FLAGGED: [bool; 4] = [false; 4];

#[test]
fn a_misspelt_positive_class_is_an_error_and_a_quiet_batch_is_not() {
    let errors = |y: &[&str]| {
        [
            BinaryCounts::from_decisions(y, &FLAGGED, &"Fraud").err(),
            BinaryCounts::from_scores(y, &P, &"Fraud", 0.5).err(),
            Losses::binary(y, &P, &"Fraud").err(),
            Reliability::new(y, &P, &"Fraud", Binning::Uniform(2)).err(),
            SubgroupRates::new(y, &FLAGGED, &"Fraud", &[0; 4]).err(),
            ScoreTally::new().add(y, &P, &"Fraud").err(),
        ]
    };
    for error in errors(&Y) {
        let error = error.expect("it is refused").to_string();
        assert!(
            error.contains("Fraud") && error.contains("\"fraud\""),
            "{error}"
        );
    }
    assert!(errors(&["ok"; 4]).iter().all(Option::is_none));
}

#[test]
fn a_list_beside_a_matrix_names_its_columns() -> Result<(), Error> {
    let perfect = array![[1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, 1.0]];
    let auc = MulticlassAuc::new(&Y, &perfect, ["ok", "fraud"])?;
    assert_eq!(auc.one_vs_rest().macro_average(), 1.0);
    let scores = ClassScores::new(&Y, &perfect, ["ok", "fraud"])?;
    assert_eq!(scores.losses().log_loss(), 0.0);
    assert_eq!(
        scores
            .reliability(Binning::Uniform(2))?
            .expected_calibration_error(),
        0.0
    );
    let stated = ConfusionMatrix::from_counts(&array![[90.0, 7.0], [1.0, 2.0]], ["ok", "fraud"])?;
    assert_eq!(stated.count(&"ok", &"fraud")?, 7.0);
    Ok(())
}

#[test]
fn results_for_different_positive_classes_do_not_merge() -> Result<(), Error> {
    macro_rules! check {
        ($of:expr) => {
            let (mut frauds, others) = ($of(&"fraud")?, $of(&"ok")?);
            let loaded = serde_json::from_value(serde_json::to_value(&others).unwrap()).unwrap();
            assert!(frauds.merge(&others).is_err() && frauds.merge(&loaded).is_err());
            assert_eq!(frauds, $of(&"fraud")?);
            frauds.merge(&$of(&"fraud")?)?;
        };
    }
    check!(|class| Losses::binary(&Y, &P, class));
    check!(|class| BinaryCounts::from_scores(&Y, &P, class, 0.5));
    check!(|class| Reliability::new(&Y, &P, class, Binning::Uniform(2)));

    let mut borrowed = Losses::binary(&Y, &P, &"fraud")?;
    borrowed.merge(&Losses::binary(&Y.map(String::from), &P, "fraud")?)
}
