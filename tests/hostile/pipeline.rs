//! The built-in learners, policies, pipelines and comparisons.

use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::{Audit, GroupedRanking, Rate};
use counterweight::pipeline::*;
use counterweight::prevalence::Prevalence;
use counterweight::resampling::{BalancedBags, RandomOver, Smote};
use counterweight::validation::{Split, StratifiedKFold};
use counterweight::weighting::{ClassWeights, Loss};
use counterweight::{Error, Result};
use ndarray::{Array1, Array2, arr0};
use proptest::prelude::*;

use super::answers::{answer, answers, hostile, refused};
use super::inputs::{Inputs, count, float, guarantee, inputs};

fn rule() -> impl Strategy<Value = Rule> {
    let costs =
        |[alarm, miss]: [f64; 2]| BinaryCosts::new(FalsePositive(alarm), FalseNegative(miss)).ok();
    let costs = [float(), float()].prop_filter_map("not costs", costs);
    prop_oneof![costs.prop_map(Rule::from), guarantee().prop_map(Rule::from)]
}

fn unit_costs(classes: usize) -> Result<CostMatrix<u8>> {
    let classes = 0..classes as u8;
    CostMatrix::from_fn(classes.clone(), classes, |a, b| f64::from(a != b))
}

/// A mix whose first share may be an edge value.
fn mix(classes: usize, first: f64) -> Result<Prevalence<u8>> {
    let rest = (1.0 - first) / (classes - 1) as f64;
    Prevalence::new((0..classes as u8).map(|class| (class, if class == 0 { first } else { rest })))
}

#[track_caller]
fn check_rows(result: Result<Array2<f64>>) {
    for row in answer(result).iter().flat_map(|all| all.rows()) {
        let is_share = |p: &f64| (0.0..=1.0).contains(p);
        assert!(
            row.iter().all(is_share) && (row.sum() - 1.0).abs() < 1e-9,
            "{row}"
        );
    }
}

/// One row at a time, and sparse rows, give probabilities too.
fn check_other_forms(model: &AnyModel, x: &Array2<f64>, classes: usize) {
    check_rows(crate::pipeline::sparse_rows(x).and_then(|x| model.sparse_probabilities(&x)));
    let mut p = Array2::zeros((1, classes));
    let row = model.row_probabilities(x.row(0), p.as_slice_mut().unwrap());
    check_rows(row.map(|()| p));
}

/// One score at a time must give what a batch gives.
fn check_policy(policy: &Policy<u8>, scores: &Array1<f64>) {
    let singly: Result<Array1<f64>> = scores.iter().map(|&s| policy.probability(s)).collect();
    let all = answer(policy.probabilities(scores));
    assert!(all.iter().flatten().all(|p| (0.0..=1.0).contains(p)));
    assert_eq!(all, answer(singly));
    let singly: Result<Array1<bool>> = scores.iter().map(|&s| policy.flags(s)).collect();
    assert_eq!(answer(policy.decide(scores)), answer(singly));
    assert!(!policy.to_string().contains("NaN"));
}

fn pipelines(k: usize, weight: f64) -> [Pipeline<'static, f64, u8, LogisticModel>; 6] {
    let plain = || Pipeline::new(Logistic::new());
    let stated = ClassWeights::new([(0, 1.0), (1, weight)]);
    [
        plain(),
        plain().balanced_weights().calibrate(false),
        stated.map_or_else(|_| plain(), |weights| plain().class_weights(weights)),
        plain().sampler(RandomOver::new()),
        plain().sampler(Smote::new().neighbors(k)),
        plain().bags(BalancedBags::new().bags(k)),
    ]
}

/// Whole numbers, some of them 0, or else edge values.
fn as_counts(weights: &Array1<f64>) -> Array1<f64> {
    weights.mapv(|weight| (9.0 * weight).floor())
}

fn two_folds(y: &[u8]) -> Vec<Split> {
    StratifiedKFold::new()
        .folds(2)
        .split(y, 0)
        .unwrap_or_default()
}

hostile! {
    cases = 1000;

    fn logistic(i in inputs(), penalty in float(), steps in count(), column in count(), edge in float()) {
        let Some(rows) = answer(Training::new(&i.x, &i.y)) else { return Ok(()) };
        let (plain, codes) = (Logistic::new(), i.x.mapv(|value| (3.0 * value).round()));
        let categorical = plain.clone().categorical_columns(&[column]);
        let by_default = plain.fit(&rows);
        prop_assert!(!matches!(by_default, Err(Error::NotConverged { .. })), "{by_default:?}");
        for model in answers([
            by_default,
            plain.clone().penalty(penalty).fit(&rows),
            plain.clone().max_iterations(steps).fit(&rows),
            plain.fit_with_offsets(&rows, &i.p, &1),
            Training::new(&i.x, Weighted::counts(&i.y, &i.weights)).and_then(|rows| plain.fit(&rows)),
            Training::new(&i.x, Weighted::sampled(&i.y, &i.weights)).and_then(|rows| plain.fit(&rows)),
            Training::new(&codes, &i.y).and_then(|rows| categorical.fit(&rows)),
        ]) {
            check_rows(model.probabilities(codes.view()));
            check_rows(model.probabilities((&i.x * edge).view()));
            check_other_forms(&model.clone().into(), &(&i.x * edge), i.classes);
            answers([model.intercepts(), model.coefficients(column), model.effects(column, edge)]);
        }
    }

    fn in_service(i in inputs(), rule in rule(), promise in guarantee(), size in count(), edge in float()) {
        let groups = Vec::from_iter((0..i.y.len()).map(|row| row % size.saturating_mul(3).max(1)));
        let (flagged, counts) = (i.p.mapv(|p| p > 0.5), as_counts(&i.weights));
        for y in [(&i.y).into(), Weighted::counts(&i.y, &counts), Weighted::sampled(&i.y, &i.weights)] {
            if let Some(grouped) = answer(GroupedRanking::new(y, &i.p, &1, &groups)) {
                answer(grouped.guaranteed_threshold(promise));
                answers([grouped.roc_auc_interval(0.9), grouped.interval(Rate::Precision, edge, 0.9)]);
            }
            answer(Policy::fit_groups(y, &i.p, &1, rule, &groups));
            answer(unit_costs(i.classes).and_then(|costs| MulticlassPolicy::fit(y, &i.proba, RecallFloors::new(&costs).floor(1, edge).confidence(0.5))));
            if let Some(live) = answer(Adaptive::fit(y, &i.p, &1, rule)) {
                let mut live = live.clone().slack(edge * 10.0).unwrap_or(live).budget(size);
                answer(live.update(y, &i.q, &flagged));
                prop_assert!(answer(live.decide(&i.q)).is_none_or(|flags| flags.iter().filter(|&&flag| flag).count() <= size));
                prop_assert!(!live.to_string().contains("NaN"));
            }
        }
        if let Some(audit) = answer(Audit::draw(&i.p, &flagged, size, 0)) {
            let counts = audit.counts(&Vec::from_iter(audit.rows().iter().filter_map(|&row| i.y.get(row).copied())), &1);
            answer(counts.and_then(|counts| crate::pipeline::costs().mean_cost_interval(&counts, edge)));
        }
        for options in [FitOptions::new(0).groups(&groups), FitOptions::new(0).times(&groups), FitOptions::new(0).groups(&groups).times(&Vec::from_iter(0..i.y.len()))] {
            let fitted = answer(Pipeline::new(Logistic::new()).fit_binary(&i.x, &i.y, &1, rule, options));
            prop_assert!(fitted.is_none_or(|fitted| !fitted.to_string().contains("NaN")));
        }
    }

    fn policies(i in inputs(), rule in rule(), share in float()) {
        if let Some(policy) = answer(Policy::fit(&i.y, &i.p, &1, rule)) {
            check_policy(&policy, &i.q);
            if let Some(moved) = answer(mix(2, share).and_then(|mix| policy.at_prevalence(&mix))) {
                check_policy(&moved, &i.q);
                if matches!(rule, Rule::Guarantee(_)) {
                    prop_assert_eq!(moved.decide(&i.p)?, policy.decide(&i.p)?);
                }
            }
        }
        let fitted = unit_costs(i.classes).and_then(|costs| MulticlassPolicy::fit(&i.y, &i.proba, &costs));
        if let Some(policy) = answer(fitted) {
            let moved = answer(mix(i.classes, share).and_then(|mix| policy.at_prevalence(&mix)));
            for policy in moved.iter().chain([&policy]) {
                check_rows(policy.probabilities(&i.proba));
                answer(policy.decide(&i.proba));
                prop_assert_eq!(policy.decide(&i.x).is_ok(), policy.probabilities(&i.x).is_ok());
            }
        }
    }
}

hostile! {
    cases = 200;

    fn boosted(i in inputs(), rule in rule(), size in count(), column in count(), edge in float()) {
        let Some(rows) = answer(Training::new(&i.x, &i.y)) else { return Ok(()) };
        let (few, codes) = (Boosted::new().trees(3), i.x.mapv(|value| (3.0 * value).round()));
        let (stopping, counts) = (Boosted::new().learning_rate(1.0), as_counts(&i.weights));
        let sparse = crate::pipeline::sparse_rows(&i.x);
        for model in answers([
            few.clone().trees(size.min(50)).leaves(size).fit(&rows),
            few.clone().penalty(edge).randomize(false).fit(&rows),
            few.clone().learning_rate(edge).fit(&rows.clone().with_context(u64::MAX.into())),
            few.clone().loss(Loss::focal(edge)).fit(&rows),
            few.fit_with_offsets(&rows, &(&i.p * edge), &1),
            sparse.and_then(|x| few.fit(&Training::new(&x, &i.y)?)),
            Training::new(&i.x, Weighted::counts(&i.y, &i.weights)).and_then(|rows| stopping.fit(&rows)),
            Training::new(&i.x, Weighted::counts(&i.y, &counts)).and_then(|rows| stopping.fit(&rows)),
            Training::new(&i.x, Weighted::sampled(&i.y, &i.weights)).and_then(|rows| stopping.fit(&rows)),
            Training::new(&codes, &i.y).and_then(|rows| few.clone().categorical_columns(&[column]).fit(&rows)),
        ]) {
            check_rows(model.probabilities(codes.view()));
            check_rows(model.probabilities((&i.x * edge).view()));
            check_other_forms(&model.clone().into(), &(&i.x * edge), i.classes);
            prop_assert!(model.importances()?.iter().all(|share| (0.0..=1.0 + 1e-9).contains(share)));
        }
        let (plain, splits) = (Pipeline::new(stopping).into_any(), two_folds(&i.y));
        for fitted in answers([
            plain.fit_binary(&i.x, Weighted::sampled(&i.y, &i.weights), &1, rule, 0),
            plain.fit_binary(&i.x, &i.y, &1, rule, FitOptions::new(0).splits(&splits)),
            plain.clone().sampler(RandomOver::new()).calibrate(false).fit_binary(&i.x, Weighted::counts(&i.y, &counts), &1, rule, 0),
        ]) {
            prop_assert!(fitted.probabilities(&i.x)?.iter().all(|p| (0.0..=1.0).contains(p)));
        }
    }
}

hostile! {
    cases = 400;

    fn two_class_pipelines(i in inputs(), rule in rule(), k in count(), edge in float()) {
        let Inputs { x, y, weights, .. } = &i;
        let (all, splits) = (pipelines(k, edge), two_folds(y));
        let plain = &all[0];
        let counts = as_counts(weights);
        let fits = all.iter().map(|pipeline| pipeline.fit_binary(x, y, &1, rule, u64::MAX));
        let others = [
            plain.fit_binary(x, Weighted::sampled(y, weights), &1, rule, 0),
            plain.fit_binary(x, Weighted::counts(y, &counts), &1, rule, 0),
            all[3].fit_binary(x, Weighted::counts(y, &counts), &1, rule, 0),
            plain.fit_binary(x, y, &1, rule, FitOptions::new(0).splits(&splits)),
        ];
        for mut fitted in answers(fits.chain(others)) {
            answer(mix(2, edge).and_then(|mix| fitted.set_prevalence(&mix)));
            let new = x * edge;
            if let Some(scores) = answer(fitted.scores(&new)) {
                let policy = fitted.clone().into_policy()?;
                prop_assert_eq!(fitted.probabilities(&new)?, policy.probabilities(&scores)?);
                prop_assert_eq!(fitted.decide(&new)?, policy.decide(&scores)?);
                for (row, score) in new.rows().into_iter().zip(scores) {
                    prop_assert_eq!(fitted.probability(row)?, policy.probability(score)?);
                    prop_assert_eq!(fitted.flags(row)?, policy.flags(score)?);
                }
            }
            if let Some(mut monitor) = fitted.monitor() {
                prop_assert_eq!(fitted.observe(&mut monitor, &new).is_ok(), fitted.scores(&new).is_ok());
            }
        }
    }

    fn many_class_pipelines(i in inputs(), k in count(), edge in float()) {
        let Ok(costs) = unit_costs(i.classes) else { return Ok(()) };
        for mut fitted in answers(pipelines(k, edge).map(|each| each.fit(&i.x, &i.y, &costs, 0))) {
            answer(mix(i.classes, edge).and_then(|mix| fitted.set_prevalence(&mix)));
            check_rows(fitted.probabilities(&(&i.x * edge)));
            if let Some(actions) = answer(fitted.decide(&i.x)) {
                prop_assert_eq!(fitted.action(i.x.row(0))?, actions[0]);
                prop_assert_eq!(fitted.probability(i.x.row(0))?, fitted.probabilities(&i.x)?.row(0).to_owned());
            }
        }
        let candidates = pipelines(1, edge).map(|pipeline| ("candidate", pipeline));
        let rules = [RecallFloors::new(&costs), RecallFloors::new(&costs).floor(1, edge).confidence(0.5)];
        for table in answers(rules.map(|rule| compare_multiclass(&candidates[..2], &i.x, &i.y, rule, 0))) {
            prop_assert!(table.chosen() < 2 && !table.to_string().contains("NaN"));
            answer(table.fit());
        }
    }

    fn costs_by_a_column(i in inputs(), column in count(), [alarm, miss, edge] in [float(), float(), float()]) {
        let costs = ColumnCosts::per_unit(column.saturating_sub(2), FalsePositive(alarm), FalseNegative(miss));
        let (x, [plain, ..]) = (i.x.abs(), pipelines(1, 1.0));
        for fitted in answers([
            plain.fit_binary(&x, &i.y, &1, costs, 0),
            compare(&[("only", plain.clone())], &x, &i.y, &1, costs.plus(FalsePositive(edge), FalseNegative(0.0)), 0).and_then(|table| table.fit()),
        ]) {
            let new = &x * edge;
            if let Some(flagged) = answer(fitted.decide(&new)) {
                prop_assert_eq!(fitted.row_costs(&new)?.decide(&fitted.probabilities(&new)?)?, flagged);
            }
        }
    }

    fn cross_validations(i in inputs(), k in count(), edge in float()) {
        let Inputs { x, y, weights, .. } = &i;
        let (all, splits, counts) = (pipelines(k, edge), two_folds(y), as_counts(weights));
        let others = [
            all[0].cross_validate(x, Weighted::sampled(y, weights), 0),
            all[0].cross_validate(x, Weighted::counts(y, &counts), 0),
            all[0].cross_validate(x, y, FitOptions::new(0).splits(&splits)),
        ];
        let runs = all.iter().map(|pipeline| pipeline.cross_validate(x, y, 0));
        for repeat in answers(runs.chain(others)).concat() {
            prop_assert!(repeat.rows().is_sorted_by(|a, b| a < b));
            prop_assert!(repeat.rows().iter().map(|&row| &y[row]).eq(repeat.actual()));
            check_rows(Ok(repeat.probabilities().to_owned()));
        }
    }

    fn sparse_pipelines(i in inputs(), rule in rule(), edge in float()) {
        let Ok(x) = crate::pipeline::sparse_rows(&i.x) else { return Ok(()) };
        let [plain, weighted, _, sampled, ..] = pipelines(1, edge);
        for fitted in answers([plain, weighted, sampled].map(|each| each.fit_binary(&x, &i.y, &1, rule, 0))) {
            let p = answer(crate::pipeline::sparse_rows(&(&i.x * edge)).and_then(|new| fitted.probabilities(&new)));
            prop_assert!(p.iter().flatten().all(|p| (0.0..=1.0).contains(p)));
        }
    }

    fn comparisons(i in inputs(), rule in rule(), edge in float(), at in count()) {
        let candidates = pipelines(1, edge).map(|pipeline| ("candidate", pipeline));
        let splits = two_folds(&i.y);
        let counts = as_counts(&i.weights);
        let ways = [
            ((&i.y).into(), 0.into()),
            (Weighted::sampled(&i.y, &i.weights), FitOptions::new(0).splits(&splits)),
            (Weighted::counts(&i.y, &counts), 0.into()),
        ];
        for table in answers(ways.map(|(y, options)| compare(&candidates[..3], &i.x, y, &1, rule, options))) {
            answer(table.fit());
            prop_assert!(table.chosen() < 3 && !table.to_string().contains("NaN"));
            prop_assert_eq!(table.value(at, Measure::LogLoss).is_some(), at < 3);
            let difference = table.difference(at, Measure::AveragePrecision);
            prop_assert!(difference.is_none_or(|interval| interval.lower() <= interval.upper()));
        }
    }
}

#[test]
fn input_too_large_to_copy_is_refused() {
    let (label, cell) = (arr0(1_u8), arr0(0.5));
    let (y, p) = (
        label.broadcast(1 << 60).unwrap(),
        cell.broadcast(1 << 60).unwrap(),
    );
    let (long, wide) = (
        cell.broadcast((1 << 60, 2)).unwrap(),
        cell.broadcast((4, 1 << 60)).unwrap(),
    );
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(1.0)).unwrap();
    let [pipeline, ..] = pipelines(1, 1.0);
    refused(Policy::fit(y, p, &1, costs));
    refused(pipeline.fit_binary(long, y, &1, costs, 0));
    refused(pipeline.cross_validate(long, y, 0));
    refused(pipeline.fit_binary(wide, &[0, 0, 1, 1], &1, costs, 0));
    refused(Training::new(wide, &[0_u8, 0, 1, 1]).and_then(|rows| Logistic::new().fit(&rows)));
}
