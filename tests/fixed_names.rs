//! Lines that programs depend on, as they stand. CI also runs this file from a project of its own,
//! against the packaged crate, so it may use no other dependency.

use counterweight::Interval;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::{Table, Weighted};
use counterweight::metrics::{
    self, Audit, BinaryCounts, ClassScores, ConfusionMatrix, Guarantee, Ranking, Rate, ScoreTally,
    Undefined,
};
use counterweight::multilabel::{LabelFolds, LabelScores};
use counterweight::ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use counterweight::neighbors::{Metric, Search};
use counterweight::pipeline::{
    Adaptive, Boosted, BoostedModel, Classifier, FitOptions, Fitted, Learner, Logistic, Pipeline,
    Policy, Training, compare,
};
use counterweight::prevalence::{ClassCounts, MaximumLikelihood, Monitor, Prevalence, PriorShift};
use counterweight::resampling::*;
use counterweight::validation::{Split, TimeSplit};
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

    let cm = ConfusionMatrix::new(Weighted::counts(&y, &w), &predicted)?;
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

/// 1,000 rows whose last column is a category. The 200 frauds are highest in the first column.
fn table() -> (Array2<f64>, Array1<&'static str>, Array1<f64>) {
    let y = Array1::from_shape_fn(1000, |row| if row % 5 == 0 { "fraud" } else { "ok" });
    let x = Array2::from_shape_fn((1000, 4), |(row, column)| match column {
        0 => (row * 37 % 101 + usize::from(y[row] == "fraud") * 90) as f64,
        3 => (row % 3) as f64,
        _ => (row * (column + 6) % 11) as f64,
    });
    let said = x.column(0).mapv(|value| (value + 1.0) / 200.0);
    (x, y, said)
}

#[test]
fn promises_and_time() -> counterweight::Result<()> {
    let (_, y, said) = table();
    let ranking = Ranking::new(&y, &said, &"fraud")?;
    let promise = Guarantee::recall(0.9).confidence(0.95);
    let t: f64 = ranking.guaranteed_threshold(promise)?.threshold();
    assert!(ranking.at_threshold(t)?.recall() > Some(0.9));
    let auc: Interval = ranking.roc_auc_interval(0.95)?;
    assert!(auc.contains(ranking.roc_auc()) && auc.lower() > 0.9);
    ranking.guaranteed_threshold(Guarantee::precision(0.5))?;
    ranking.guaranteed_threshold(Guarantee::false_positive_rate(0.1))?;

    let days: Vec<i64> = (0..100).rev().collect();
    let splits: Vec<Split> = TimeSplit::new().folds(4).gap(7).split(&days)?;
    assert_eq!(splits.len(), 4);
    Ok(())
}

#[test]
fn pipelines() -> counterweight::Result<()> {
    let (x, y, said) = table();
    let x_new = Array2::from_shape_fn((2, 4), |(row, column)| x[[[101, 30][row], column]]);
    let promise = Guarantee::recall(0.9).confidence(0.95);

    let pipeline = Pipeline::new(Logistic::new().categorical_columns(&[3])).sampler(Smote::new());
    let fitted = pipeline.fit_binary(&x, &y, &"fraud", promise, 42)?;
    let p: Array1<f64> = fitted.probabilities(&x_new)?;
    let flagged: Array1<bool> = fitted.decide(&x_new)?;
    assert!(p[0] < 0.1 && p[1] > 0.9);
    assert_eq!(flagged.to_vec(), [false, true]);
    let policy: Policy<&str> = fitted.into_policy()?;
    assert_eq!(*policy.positive(), "fraud");
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    assert_eq!(
        pipeline
            .fit_binary(&x, &y, &"fraud", costs, 42)?
            .decide(&x_new)?,
        flagged
    );

    let deployed = Prevalence::new([("fraud", 0.05), ("ok", 0.95)])?;
    let policy = Policy::fit(&y, &said, &"fraud", promise)?;
    let (p, flag): (f64, bool) = (policy.probability(0.3)?, policy.flags(0.3)?);
    let moved: Policy<&str> = policy.at_prevalence(&deployed)?;
    assert!(!flag && moved.probability(0.3)? < p);
    Ok(())
}

#[test]
fn tables_weights_and_comparisons() -> counterweight::Result<()> {
    let (cells, y, _) = table();
    let (amounts, y) = (cells.column(0).to_vec(), y.mapv(|class| class == "fraud"));
    let carriers: Vec<String> = (0..1000)
        .map(|row| ["AA", "", "UA"][row % 3].into())
        .collect();
    let w: Vec<f64> = (0..1000).map(|row| [1.0, 2.0][row % 2]).collect();
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;

    let x: Table = Table::builder()
        .number("amount", &amounts)
        .category("carrier", &carriers)
        .build()?;
    let x_new = Table::builder()
        .category("carrier", ["ZZ", "aa"])
        .number("amount", [20, 180])
        .build()?;
    let exactly = Boosted::new().trees(100).leaves(31);
    assert_eq!(exactly.fit(&Training::new(&x, &y)?)?.trees(), 100);
    let pipeline = Pipeline::new(Boosted::new());
    let fitted: Fitted<bool, BoostedModel> =
        pipeline.fit_binary(&x, Weighted::sampled(&y, &w), &true, costs, 42)?;
    let p: Array1<f64> = fitted.probabilities(&x_new)?;
    assert!(p[0] < 0.1 && p[1] > 0.9);

    let candidates = [
        ("plain", pipeline.clone()),
        ("weighted", pipeline.balanced_weights()),
    ];
    let (accounts, promise) = (
        Vec::from_iter((0..1000_u64).map(|row| row / 3)),
        Guarantee::recall(0.9),
    );
    let options = FitOptions::new(42).groups(&accounts);
    let fitted = compare(&candidates, &x, &y, &true, promise, options)?.fit()?;
    let flagged = fitted.decide(&x)?;
    let counts = BinaryCounts::from_decisions(Weighted::sampled(&y, &w), &flagged, &true)?;
    assert!(counts.recall() > Some(0.9) && counts.precision() > Some(0.5));
    Ok(())
}

#[test]
fn audits_and_late_labels() -> counterweight::Result<()> {
    let (_, y, said) = table();
    let (y, scores) = (y.mapv(|class| class == "fraud"), said.clone());
    let mut live = Adaptive::fit(&y, &said, &true, Guarantee::recall(0.8))?;
    let flagged: Array1<bool> = live.decide(&scores)?;
    let labels = y.clone();
    live.update(&labels, &scores, &flagged)?;

    let audit = Audit::draw(&scores, &flagged, 200, 42)?;
    let to_label: &[usize] = audit.rows();
    let their_labels: Vec<bool> = to_label.iter().map(|&row| y[row]).collect();
    let recall = audit
        .counts(&their_labels, &true)?
        .interval(Rate::Recall, 0.95)?;
    assert!(
        live.counts()
            .and_then(|counts| counts.recall())
            .is_some_and(|truth| recall.contains(truth))
    );
    Ok(())
}

#[derive(Debug, Clone)]
struct Mine;

/// The mean of the first column among the positive rows.
#[derive(Debug, Clone)]
struct MyModel(f64);

impl Learner<f64, bool> for Mine {
    type Model = MyModel;
    fn fit(&self, rows: &Training<'_, f64, bool>) -> counterweight::Result<MyModel> {
        let (x, y): (ArrayView2<f64>, ArrayView1<bool>) = (rows.x(), rows.y());
        let positive = y.mapv(f64::from);
        Ok(MyModel(x.column(0).dot(&positive) / positive.sum()))
    }
}

impl Classifier<f64> for MyModel {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> counterweight::Result<Array2<f64>> {
        Ok(Array2::from_shape_fn((x.nrows(), 2), |(row, class)| {
            [self.0, x[[row, 0]]][class] / (self.0 + x[[row, 0]])
        }))
    }
}

#[test]
fn a_learner_of_your_own() -> counterweight::Result<()> {
    let (x, y, _) = table();
    let y = y.mapv(|class| class == "fraud");
    let fitted = Pipeline::new(Mine).fit_binary(&x, &y, &true, Guarantee::recall(0.9), 42)?;
    let outcome = BinaryCounts::from_decisions(&y, &fitted.decide(&x)?, &true)?;
    assert!(outcome.recall() > Some(0.9) && outcome.precision() > Some(0.5));
    Ok(())
}

#[test]
fn gaps_categories_and_angles() -> counterweight::Result<()> {
    let (mut x, ..) = table();
    let search = Search::new().metric(Metric::Cosine);
    assert!(
        search
            .nearest(&x, 1)?
            .squared_distances()
            .iter()
            .all(|&square| square <= 2.0)
    );
    x[[0, 0]] = f64::NAN;
    let search = Search::new()
        .standardize(true)
        .categorical_columns(&[3])
        .allow_missing(true);
    assert_eq!(x[[search.nearest(&x, 1)?.indices()[[0, 0]], 3]], 0.0);
    Ok(())
}

#[test]
fn columns_in_the_models_order() -> counterweight::Result<()> {
    let y = ["ok", "fraud", "ok"];
    let proba = Array2::from(vec![[0.8, 0.1, 0.1], [0.1, 0.4, 0.5], [0.2, 0.3, 0.5]]);
    let scores = ClassScores::new(&y, &proba, ["ok", "fraud", "abuse"])?;
    let top: f64 = scores.top_k_accuracy(2)?;
    let auc: f64 = scores.macro_average(Ranking::roc_auc, Undefined::Skip)?;
    assert_eq!((top, auc), (2.0 / 3.0, 1.0));
    Ok(())
}

#[test]
fn tallies_and_monitors() -> counterweight::Result<()> {
    let (_, y, p) = table();
    let mut tally = ScoreTally::new();
    tally.add(&y, &p, &"fraud")?;
    let other = tally.clone();
    tally.merge(&other)?;
    let (low, high): (f64, f64) = tally.roc_auc_bounds()?;
    let ranking: Ranking = tally.ranking()?;
    assert!((low..=high).contains(&metrics::roc_auc(&y, &p, &"fraud")?));
    assert_eq!(ranking.prevalence(), 0.2);

    let (said, batch) = (p.clone(), p);
    let mut monitor = Monitor::fit(&y, &said, &"fraud")?;
    let status = monitor.update(&batch)?;
    let (share, drifted): (f64, bool) = (status.prevalence(), status.drifted());
    assert!((share - 0.2).abs() < 0.01 && !drifted);
    Ok(())
}

#[test]
fn keyed_sampling() -> counterweight::Result<()> {
    let sampler = KeyedSampler::new([("fraud", 1.0), ("ok", 0.01)], 42)?;
    let mut kept = 0;
    for row_id in 0..10_000_u64 {
        let keep: bool = sampler.keeps(&"ok", row_id)?;
        kept += u32::from(keep);
    }
    assert!((60..140).contains(&kept));
    let undo: PriorShift<&str> = sampler.correction();
    assert_close(undo.apply_binary(&[0.5], &"fraud")?[0], 1.0 / 101.0);
    Ok(())
}

#[test]
fn sparse_rows() -> counterweight::Result<()> {
    let (_, y, _) = data();
    let (ncols, row_starts) = (50, Vec::from_iter(0..=100));
    let (columns, values): (Vec<usize>, Vec<f64>) = (0..100).map(|row| (row % 7, 2.0)).unzip();
    let rows = SparseRows::new(ncols, &row_starts, &columns, &values)?;
    let out = Smote::new().resample(&rows, &y, 42)?;
    let (new_rows, _) = out.into_sparse()?;
    let (columns, values): (&[usize], &[f64]) = new_rows.row(0);
    assert_eq!(
        (new_rows.nrows(), columns, values),
        (180, &[0][..], &[2.0][..])
    );
    Ok(())
}

#[test]
fn tags() -> counterweight::Result<()> {
    let tags = Array2::from_shape_fn((60, 3), |(row, tag)| row % (tag + 2) == 0);
    let proba = tags.mapv(|has| if has { 0.7 } else { 0.2 });
    let splits: Vec<Split> = LabelFolds::new().folds(5).split(&tags, 42)?;
    let ap: f64 = LabelScores::new(&tags, &proba)?
        .macro_average(Ranking::average_precision, Undefined::Skip)?;
    assert_eq!((splits.len(), ap), (5, 1.0));
    Ok(())
}
