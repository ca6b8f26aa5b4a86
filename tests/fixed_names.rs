//! Lines that programs depend on, as they stand. CI also runs this file from a project of its own,
//! against the packaged crate, so it may use no other dependency.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::{self, BinaryCounts, ConfusionMatrix, Ranking, Undefined};
use counterweight::ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use counterweight::neighbors::Search;
use counterweight::prevalence::{ClassCounts, MaximumLikelihood, Prevalence, PriorShift};
use counterweight::resampling::*;
use counterweight::weighting::ClassWeights;

/// 100 rows on a line, with a fraud at every other one of the last 20.
fn data() -> (Array2<f64>, Array1<&'static str>, Array1<f64>) {
    let x = Array2::from_shape_fn((100, 1), |(row, _)| (row * row) as f64);
    let class = |row| {
        if row >= 80 && row % 2 == 1 {
            "fraud"
        } else {
            "ok"
        }
    };
    let p = Array1::from_shape_fn(100, |row| if row >= 80 { 0.5 } else { 0.0 });
    (x, Array1::from_shape_fn(100, class), p)
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn prevalence() -> counterweight::Result<()> {
    let (_, y, p) = data();
    let proba = Array2::from_shape_fn((100, 2), |(row, class)| [p[row], 1.0 - p[row]][class]);

    let rare: usize = ClassCounts::from_labels(&y)?.get(&"fraud");
    let trained_at = Prevalence::from_labels(&y)?;
    let deployed = Prevalence::new([("fraud", 0.05), ("ok", 0.95)])?;
    let share: Option<f64> = deployed.get(&"fraud");
    assert_eq!((rare, share), (10, Some(0.05)));

    let shift = PriorShift::new(&trained_at, &deployed)?;
    let moved: Array2<f64> = shift.apply(&proba)?;
    assert_close(moved[[99, 0]], 9.0 / 28.0);
    let moved: Array1<f64> = shift.apply_binary(&p, &"fraud")?;
    assert_close(moved[99], 9.0 / 28.0);

    let estimate = MaximumLikelihood::new().estimate(&proba, &trained_at)?;
    let found: &Prevalence<&str> = estimate.prevalence();
    assert_close(found.shares()[0], 0.1);
    Ok(())
}

#[test]
fn metrics() -> counterweight::Result<()> {
    let (_, y, p) = data();
    let predicted = p.mapv(|p| if p > 0.0 { "fraud" } else { "ok" });
    let w = vec![2.0; 100];

    let cm = ConfusionMatrix::weighted(&y, &predicted, &w)?;
    assert_eq!(cm.total(), 200.0);
    let cm = ConfusionMatrix::new(&y, &predicted)?;
    let (a, b): (f64, Option<f64>) = (cm.accuracy(), cm.balanced_accuracy());
    let precision: Option<f64> = cm.class(&"fraud")?.precision();
    let micro: Option<f64> = cm.micro().f1();
    let mean: f64 = cm.macro_average(BinaryCounts::f1, Undefined::Zero)?;
    assert_eq!((a, precision, micro), (0.9, Some(0.5), Some(0.9)));
    assert_close(b.unwrap(), 17.0 / 18.0);
    assert_close(mean, (2.0 / 3.0 + 16.0 / 17.0) / 2.0);

    let auc: f64 = metrics::roc_auc(&y, &p, &"fraud")?;
    let ranking = Ranking::new(&y, &p, &"fraud")?;
    let ap: f64 = ranking.average_precision();
    let t: f64 = ranking
        .best_threshold(BinaryCounts::balanced_accuracy)?
        .threshold();
    assert_close(auc, 17.0 / 18.0);
    assert_eq!((ap, t), (0.5, 0.5));
    Ok(())
}

#[test]
fn weighting_and_cost() -> counterweight::Result<()> {
    let (_, y, p) = data();
    let weights = ClassWeights::balanced(&y)?;
    let per_row: Array1<f64> = weights.sample_weights(&y)?;
    let undo: PriorShift<&str> = weights.correction();
    assert_close(per_row[99], 5.0);
    assert_close(undo.apply_binary(&p, &"fraud")?[99], 0.1);

    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    let t: f64 = costs.threshold();
    let flagged: Array1<bool> = costs.decide(&p)?;
    let outcome = BinaryCounts::from_decisions(&y, &flagged, &"fraud")?;
    assert_eq!((t, outcome.false_positives()), (0.1, 10.0));
    Ok(())
}

#[test]
fn resampling() -> counterweight::Result<()> {
    let (x, y, p) = data();
    let out = Smote::new()
        .neighbors(5)
        .target(Target::Ratio(0.5))
        .resample(&x, &y, 42)?;
    let (x_new, y_new): (ArrayView2<f64>, ArrayView1<&str>) = (out.x(), out.y());
    let undo: PriorShift<&str> = out.correction();
    assert_eq!(y_new.len(), 135);
    assert_close(undo.apply_binary(&p, &"fraud")?[99], 2.0 / 11.0);
    for (origin, &value) in out.origins().zip(x_new) {
        let at = |row: usize| x[[row, 0]];
        match origin {
            Origin::Row(i) => assert_eq!(value, at(i)),
            Origin::Interpolated {
                base,
                neighbor,
                step,
                ..
            } => {
                assert_close(value, at(base) + step * (at(neighbor) - at(base)));
            }
            other => panic!("SMOTE derived a row from {}", other.source()),
        }
    }

    let all: Vec<Box<dyn Resampler<f64, &str>>> = vec![
        Box::new(RandomOver::new()),
        Box::new(RandomUnder::new()),
        Box::new(Adasyn::new()),
        Box::new(BorderlineSmote::new()),
        Box::new(TomekLinks::new()),
        Box::new(Chain::new(Smote::new(), EditedNeighbors::new())),
    ];
    for sampler in &all {
        assert!(sampler.resample(&x, &y, 42)?.counts_after().get(&"fraud") >= 10);
    }

    let near = Search::new().nearest(&x, 5)?;
    let rows: ArrayView2<usize> = near.indices();
    assert_eq!(rows.row(0).to_vec(), [1, 2, 3, 4, 5]);
    Ok(())
}
