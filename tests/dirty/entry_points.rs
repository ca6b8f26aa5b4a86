//! Every other way to fit or decide, with each damage and one learner.

use counterweight::Result;
use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::Table;
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::*;
use counterweight::resampling::Smote;
use ndarray::{Array1, Array2, Axis};

use super::checks::Case;
use super::{assert_passes, damage, generated_cases};
use crate::pipeline::sparse_rows;

/// Fits on a case's training rows, and decides its new ones.
type EntryPoint = fn(&Case) -> Result<Array1<bool>>;

fn logistic() -> Pipeline<'static, f64, bool, LogisticModel> {
    Pipeline::new(Logistic::new())
}

fn candidates() -> [(&'static str, Pipeline<'static, f64, bool, LogisticModel>); 2] {
    [
        ("plain", logistic()),
        ("SMOTE", logistic().sampler(Smote::new())),
    ]
}

/// An eighth of the rows are positive, so these costs minimise the sum of both error rates.
fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(7.0)).unwrap()
}

fn floors() -> Result<RecallFloors<bool>> {
    let classes = [false, true];
    let costs = CostMatrix::from_fn(classes, classes, |a, b| f64::from(a != b))?;
    Ok(RecallFloors::new(&costs).floor(true, 0.7))
}

/// A number from the noise column, so that it follows its row through any damage.
fn tags(x: &Array2<f64>) -> Array1<u32> {
    x.column(3).mapv(|noise| (noise.abs() * 1e4) as u32 % 200)
}

/// With an amount to price errors by.
fn table(x: &Array2<f64>) -> Result<Table> {
    let mut table = Table::builder().number("amount", tags(x).mapv(|tag| 100 + tag));
    for (at, cells) in x.columns().into_iter().enumerate() {
        table = match at {
            1 => table.category("kind", cells),
            _ => table.number(&at.to_string(), cells),
        };
    }
    table.build()
}

fn with_options(case: &Case, options: FitOptions<'_>) -> Result<Array1<bool>> {
    let (x, y, rule) = (&case.train.x, case.train.labels(), Guarantee::recall(0.6));
    logistic()
        .fit_binary(x, y, &true, rule, options)?
        .decide(&case.new.x)
}

const ENTRY_POINTS: [(&str, EntryPoint); 12] = [
    ("a table", |Case { train, new, .. }| {
        let fitted = logistic().fit_binary(&table(&train.x)?, train.labels(), &true, costs(), 0)?;
        fitted.decide(&table(&new.x)?)
    }),
    ("records, served in parts", |Case { train, new, .. }| {
        let header = Vec::from_iter((0..train.x.ncols()).map(|at| at.to_string()));
        let read = |x: &Array2<f64>| Table::from_records(&header, x.rows(), |name| name == "1");
        let x = read(&train.x)?.without(&["3"])?;
        let fitted = logistic().fit_binary(&x, train.labels(), &true, costs(), 0)?;
        let mut parts = Vec::new();
        for part in read(&new.x)?.partition_by("1")? {
            parts.push(fitted.decide(&part)?.into_iter());
        }
        Ok(new
            .x
            .column(1)
            .mapv(|kind| parts[kind as usize].next().unwrap()))
    }),
    ("sparse rows", |Case { train, new, .. }| {
        let x = sparse_rows(&train.x)?;
        let fitted = logistic().fit_binary(&x, train.labels(), &true, costs(), 0)?;
        fitted.decide(&sparse_rows(&new.x)?)
    }),
    ("costs by a column", |Case { train, new, .. }| {
        let costs = ColumnCosts::per_unit("amount", FalsePositive(1.0), FalseNegative(7.0));
        let fitted = logistic().fit_binary(&table(&train.x)?, train.labels(), &true, costs, 0)?;
        let x = table(&new.x)?;
        let flagged = fitted.row_costs(&x)?.decide(&fitted.probabilities(&x)?)?;
        assert_eq!(flagged, fitted.decide(&x)?);
        Ok(flagged)
    }),
    ("cross_validate", |Case { train, new, .. }| {
        // The new rows are the test rows of one split.
        let all = ndarray::concatenate![Axis(0), train.x, new.x];
        let (y, first) = ([&train.y[..], &new.y].concat(), train.y.len());
        let split =
            counterweight::validation::Split::new((0..first).collect(), (first..y.len()).collect());
        let splits = [split?];
        let repeats = logistic().cross_validate(&all, &y, FitOptions::new(0).splits(&splits))?;
        costs().decide(repeats[0].probabilities_of(&true)?)
    }),
    ("compare", |Case { train, new, .. }| {
        let comparison = compare(&candidates(), &train.x, train.labels(), &true, costs(), 0)?;
        comparison.fit()?.decide(&new.x)
    }),
    ("recall floors", |Case { train, new, .. }| {
        logistic()
            .fit(&train.x, train.labels(), floors()?, 0)?
            .decide(&new.x)
    }),
    ("compare_multiclass", |Case { train, new, .. }| {
        let comparison = compare_multiclass(&candidates(), &train.x, train.labels(), floors()?, 0)?;
        comparison.fit()?.decide(&new.x)
    }),
    ("groups", |case| {
        with_options(case, FitOptions::new(0).groups(&tags(&case.train.x)))
    }),
    ("times", |case| {
        with_options(case, FitOptions::new(0).times(&tags(&case.train.x)))
    }),
    ("groups and times", |case| {
        let times = tags(&case.train.x);
        with_options(case, FitOptions::new(0).groups(&(&times / 2)).times(&times))
    }),
    ("Adaptive", |Case { train, new, .. }| {
        let rule = Guarantee::recall(0.8);
        let fitted = logistic().fit_binary(&train.x, train.labels(), &true, rule, 0)?;
        let (mut live, scores, mut all) = (
            fitted.adaptive()?,
            fitted.scores(&new.x)?.to_vec(),
            Vec::new(),
        );
        for (y, scores) in new.y.chunks(100).zip(scores.chunks(100)) {
            let flagged = live.decide(scores)?;
            live.update(y, scores, &flagged)?;
            all.extend(flagged);
        }
        Ok(all.into())
    }),
];

/// The loss is the sum of both error rates: about 0.33 on clean rows, and 1 for a useless model.
#[test]
fn every_entry_point_withstands_dirty_data() {
    let (cases, mut failures) = (generated_cases(3), Vec::new());
    for (name, decide) in ENTRY_POINTS {
        let loss = |spoil: fn(&mut Case)| -> Result<f64> {
            let mut sum = 0.0;
            for mut case in cases.iter().cloned() {
                spoil(&mut case);
                let counts = BinaryCounts::from_decisions(&case.new.y, &decide(&case)?, &true)?;
                sum += 1.0 - counts.adjusted_balanced_accuracy().unwrap();
            }
            Ok(sum / cases.len() as f64)
        };
        let clean = loss(|_| {}).unwrap();
        assert!(clean < 0.45, "{name}: {clean}");
        for (damage, spoil) in damage::ALL
            .into_iter()
            .filter(|each| each.0 != damage::SINGLE)
        {
            match loss(spoil) {
                Ok(loss) if loss <= 1.1 * clean + 0.03 => {}
                outcome => failures.push(format!("{name}, {damage}: {outcome:.3?} for {clean:.3}")),
            }
        }
    }
    assert_passes(failures);
}
