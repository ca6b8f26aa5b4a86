use counterweight::data::Weighted;
use counterweight::metrics::*;
use counterweight::prevalence::Prevalence;
use counterweight::{Interval, Result};
use ndarray::{ArrayView1, ShapeBuilder, s};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::answers::{answer, answers, hostile};
use super::inputs::{FLOATS, Inputs, count, float, inputs};

#[track_caller]
fn within(lowest: f64, highest: f64, values: impl IntoIterator<Item = impl Into<Option<f64>>>) {
    for value in values.into_iter().filter_map(Into::into) {
        let inside = (lowest..=highest).contains(&value);
        assert!(inside, "{value} is outside [{lowest}, {highest}]");
    }
}

#[track_caller]
fn check_interval(interval: Result<Interval>, lowest: f64) {
    if let Some(interval) = answer(interval) {
        within(lowest, interval.estimate(), [interval.lower()]);
        within(interval.estimate(), 1.0, [interval.upper()]);
    }
}

fn check_counts(c: &BinaryCounts, parameter: f64) {
    let (tp, fp) = (c.true_positives(), c.false_positives());
    assert!(BinaryCounts::new(tp, fp, c.false_negatives(), c.true_negatives()).is_ok());
    within(0.0, 1.0, [c.accuracy(), c.prevalence(), c.flagged_rate()]);
    within(
        0.0,
        1.0,
        [c.recall(), c.specificity(), c.precision(), c.npv()],
    );
    within(0.0, 1.0, [c.false_positive_rate(), c.false_negative_rate()]);
    within(0.0, 1.0, [c.f1(), c.balanced_accuracy(), c.g_mean()]);
    within(0.0, 1.0, answer(c.f_beta(parameter)));
    within(0.0, 1.0, answer(c.index_balanced_accuracy(parameter)));
    within(
        -1.0,
        1.0,
        [c.mcc(), c.kappa(), c.adjusted_balanced_accuracy()],
    );
    within(0.0, f64::INFINITY, [c.lift()]);
    for rate in [Rate::Recall, Rate::Precision, Rate::Accuracy] {
        check_interval(c.interval(rate, parameter), 0.0);
    }
    assert!(!c.to_string().contains("NaN"));
}

fn check_matrix(m: &ConfusionMatrix<u8>, parameter: f64) {
    within(
        0.0,
        1.0,
        [Some(m.accuracy()), m.balanced_accuracy(), m.g_mean()],
    );
    within(
        -1.0,
        1.0,
        [m.mcc(), m.kappa(), m.adjusted_balanced_accuracy()],
    );
    check_interval(m.accuracy_interval(parameter), 0.0);
    check_counts(&m.micro(), parameter);
    m.per_class().for_each(|(_, c)| check_counts(&c, parameter));
    for undefined in [
        Undefined::Zero,
        Undefined::One,
        Undefined::Skip,
        Undefined::Error,
    ] {
        let metric = |counts: &BinaryCounts| counts.f_beta(parameter);
        within(0.0, 1.0, answer(m.macro_average(metric, undefined)));
        within(0.0, 1.0, answer(m.weighted_average(metric, undefined)));
        answer(m.macro_average(|_| parameter, undefined));
    }
    answer(m.class(&1));
    answer(m.count(&0, &2));
    answer(m.to_array());
    assert!(!format!("{m}{:.300}", m.report()).contains("NaN"));
}

fn check_ranking(r: &Ranking, parameter: f64, k: usize) {
    within(
        0.0,
        1.0,
        [r.roc_auc(), r.average_precision(), r.prevalence()],
    );
    within(0.0, 1.0, answer(r.partial_roc_auc(parameter)));
    within(0.0, 1.0, answer(r.standardized_partial_roc_auc(parameter)));
    within(0.0, 1.0, answer(r.roc_auc_variance()));
    check_interval(r.roc_auc_interval(parameter), 0.0);
    let (roc, curve) = (r.roc_curve(), r.precision_recall_curve());
    within(
        0.0,
        1.0,
        roc.points()
            .chain(curve.points())
            .flat_map(<[f64; 2]>::from),
    );
    let chosen = [
        r.top_k(k),
        r.top_share(parameter),
        r.at_threshold(parameter),
    ];
    let all = r.thresholds().map(|(_, counts)| counts);
    for counts in answers(chosen).into_iter().chain(all) {
        check_counts(&counts, parameter);
    }
    answer(r.best_threshold(|_| parameter));
    let allowed = |counts: &BinaryCounts| counts.recall() >= Some(parameter);
    if let Some(best) = answer(r.best_threshold_where(BinaryCounts::mcc, allowed)) {
        answer(best.decide(&[parameter]));
    }
}

/// The shared inputs, half of the time with weights that mix every valid magnitude.
fn extreme_inputs() -> impl Strategy<Value = Inputs> {
    let weights = vec(
        select(&[0.0, 5e-324, 1e-160, 0.1, 3.0, 1e160, 1e298][..]),
        32,
    );
    (inputs(), weights, any::<bool>()).prop_map(|(mut inputs, weights, replace)| {
        if replace {
            inputs.weights = weights[..inputs.y.len()].iter().copied().collect();
        }
        inputs
    })
}

#[test]
fn a_broadcast_view_too_long_to_hold_is_refused() {
    let shape = (usize::MAX / 16,).strides((0,));
    let labels = ArrayView1::from_shape(shape, &[1_u8]).unwrap();
    let scores = ArrayView1::from_shape(shape, &[0.5]).unwrap();
    assert!(ConfusionMatrix::new(labels, labels).is_err());
    assert!(BinaryCounts::from_scores(labels, scores, &1, 0.5).is_err());
    assert!(roc_auc(labels, scores, &1).is_err());
    assert!(Ranking::new(Weighted::counts(labels, scores), scores, &1).is_err());
    assert!(Losses::binary(labels, scores, &1).is_err());
}

hostile! {
    cases = 1500;

    fn counts(i in extreme_inputs(), stated in vec(select(&FLOATS[..]), 4), a in float(), b in float()) {
        let flags: Vec<bool> = i.predicted.iter().map(|&class| class == 1).collect();
        for mut counts in answers([
            BinaryCounts::new(stated[0], stated[1], stated[2], stated[3]),
            BinaryCounts::from_decisions(&i.y, &flags, &1),
            BinaryCounts::from_decisions(Weighted::counts(&i.y, &i.weights), &flags, &1),
            BinaryCounts::from_scores(&i.y, &i.p, &1, a),
            BinaryCounts::from_scores(Weighted::counts(&i.y, &i.weights), &i.p, &1, a),
        ]) {
            check_counts(&counts, b);
            answer(counts.at_prevalence(a)).inspect(|restated| check_counts(restated, b));
            answer(counts.merge(&{ counts }));
        }
    }

    fn confusion_matrices(i in extreme_inputs(), a in float(), b in float()) {
        let classes = || 0..i.classes as u8;
        let top = i.x.slice(s![..i.x.nrows().min(i.classes), ..]);
        let square = ndarray::array![[a, b], [b, 0.0]];
        for mut matrix in answers([
            ConfusionMatrix::new(&i.y, &i.predicted),
            ConfusionMatrix::new(Weighted::counts(&i.y, &i.weights), &i.predicted),
            ClassScores::new(&i.y, &i.proba, classes()).and_then(|scores| scores.confusion_matrix()),
            ClassScores::new(Weighted::counts(&i.y, &i.weights), &i.proba, classes()).and_then(|scores| scores.confusion_matrix()),
            ConfusionMatrix::from_counts(top, classes()),
            ConfusionMatrix::from_counts(&square, classes()),
        ]) {
            check_matrix(&matrix, b);
            let restated = Prevalence::new([(0, a), (1, 1.0 - a)]).and_then(|p| matrix.at_prevalence(&p));
            answer(restated).inspect(|restated| check_matrix(restated, b));
            answer(matrix.clone().with_classes(0..2));
            answer(matrix.merge(&matrix.clone()));
            check_matrix(&matrix, b);
        }
    }

    fn rankings(i in extreme_inputs(), a in float(), b in float(), k in count()) {
        for (ranking, auc) in [
            (Ranking::new(&i.y, &i.p, &1), roc_auc(&i.y, &i.p, &1)),
            (Ranking::new(Weighted::counts(&i.y, &i.weights), &i.p, &1), roc_auc(Weighted::counts(&i.y, &i.weights), &i.p, &1)),
        ] {
            assert_eq!(ranking.is_ok(), auc.is_ok());
            let Some(ranking) = answer(ranking) else { continue };
            within(-1e-12, 1e-12, [auc? - ranking.roc_auc()]);
            within(ranking.roc_auc() - 1e-12, 1.0, [ranking.convex_hull().roc_auc()]);
            check_ranking(&ranking, b, k);
            answer(ranking.at_prevalence(a)).inspect(|restated| check_ranking(restated, b, k));
        }
    }

    fn other_aucs(i in extreme_inputs(), level in float()) {
        for comparison in answers([
            AucComparison::new(&i.y, &i.p, &i.q, &1),
            AucComparison::new(Weighted::counts(&i.y, &i.weights), &i.p, &i.q, &1),
        ]) {
            within(0.0, 1.0, [Some(comparison.first()), comparison.p_value()]);
            within(0.0, f64::INFINITY, [Some(comparison.standard_error()), comparison.z().map(f64::abs)]);
            check_interval(comparison.interval(level), -1.0);
        }
        for auc in answers([
            MulticlassAuc::new(&i.y, &i.x, 0..i.classes as u8),
            MulticlassAuc::new(Weighted::counts(&i.y, &i.weights), &i.proba, 0..i.classes as u8),
        ]) {
            for aucs in [auc.one_vs_rest(), auc.one_vs_one()] {
                within(0.0, 1.0, aucs.values().iter().copied());
                within(0.0, 1.0, [aucs.macro_average(), aucs.weighted_average()]);
            }
        }
    }

    fn sampling_weights(i in extreme_inputs(), level in float(), k in count()) {
        let y = Weighted::sampled(&i.y, &i.weights);
        answer(Ranking::new(y, &i.p, &1)).inspect(|ranking| check_ranking(ranking, level, k));
        check_interval(AucComparison::new(y, &i.p, &i.q, &1).and_then(|c| c.interval(level)), -1.0);
        let flags: Vec<bool> = i.predicted.iter().map(|&class| class == 1).collect();
        for mut counts in answers([BinaryCounts::from_decisions(y, &flags, &1)]) {
            check_counts(&counts, level);
            answer(counts.at_prevalence(level)).inspect(|restated| check_counts(restated, 0.9));
            answer(counts.merge(&{ counts }));
        }
        if let Some(mut matrix) = answer(ConfusionMatrix::new(y, &i.predicted)) {
            check_matrix(&matrix, level);
            answer(ConfusionMatrix::new(&i.predicted, &i.y).and_then(|other| matrix.merge(&other)));
            check_matrix(&matrix, level);
        }
        if let Some(rates) = answer(SubgroupRates::new(y, &flags, &1, &i.predicted)) {
            rates.per_group().for_each(|(_, counts)| check_counts(&counts, level));
            answer(rates.group(&0));
            assert!(!rates.to_string().contains("NaN"));
        }
        if let Some(reliability) = answer(Reliability::new(y, &i.p, &1, Binning::Quantile(k))) {
            reliability.bins().iter().for_each(|bin| check_interval(bin.interval(level), 0.0));
        }
    }

    fn probabilities(i in extreme_inputs(), bins in count(), edges in vec(float(), 0..3), level in float()) {
        let classes = || 0..i.classes as u8;
        for losses in answers([
            ClassScores::new(&i.y, &i.proba, classes()).map(|scores| scores.losses()),
            ClassScores::new(Weighted::counts(&i.y, &i.weights), &i.proba, classes()).map(|scores| scores.losses()),
            Losses::binary(&i.y, &i.p, &1),
            Losses::binary(Weighted::counts(&i.y, &i.weights), &i.p, &1),
        ]) {
            for losses in losses.balanced().iter().chain([&losses]) {
                within(0.0, 2.0, [losses.brier_score()]);
                within(0.0, 36.1, [losses.clipped_log_loss()]);
                within(0.0, f64::INFINITY, [losses.log_loss()]);
            }
        }
        for binning in [Binning::Uniform(bins), Binning::Quantile(bins), Binning::Edges(edges)] {
            for reliability in answers([
                Reliability::new(&i.y, &i.p, &1, binning.clone()),
                Reliability::new(Weighted::counts(&i.y, &i.weights), &i.p, &1, binning.clone()),
                ClassScores::new(&i.y, &i.proba, classes()).and_then(|scores| scores.reliability(binning.clone())),
                ClassScores::new(Weighted::counts(&i.y, &i.weights), &i.proba, classes()).and_then(|scores| scores.reliability(binning)),
            ]) {
                within(0.0, 1.0, [reliability.expected_calibration_error()]);
                for bin in reliability.bins() {
                    within(bin.lower(), bin.upper(), [bin.predicted()]);
                    check_interval(bin.interval(level), 0.0);
                }
            }
        }
    }
}
