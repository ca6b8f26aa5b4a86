//! What each stored value answers on fixed inputs.
//!
//! The release compiles this file too, to record its answers: see `fixtures/scripts/stored`.

use std::fmt::Debug;

use counterweight::calibration::{Beta, Isotonic, Platt, Temperature};
use counterweight::cost::{BinaryCosts, CostMatrix};
use counterweight::metrics::{
    BestThreshold, BinaryCounts, ConfusionMatrix, Guarantee, GuaranteedThreshold, Losses,
    PredictionSets, Rate, Reliability, Running, ScoreTally,
};
use counterweight::multilabel::LabelThresholds;
use counterweight::ndarray::{Array2, ArrayView2, array};
use counterweight::pipeline::{
    Classifier, Fitted, LogisticModel, MulticlassFitted, MulticlassPolicy, Policy, Transform,
};
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, Monitor, Prevalence, PriorShift, SoftAdjustedCount,
};
use counterweight::validation::Split;
use counterweight::weighting::{ClassWeights, LogitAdjustment};
use counterweight::{Interval, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Questions by name, each with its answer as `Debug` writes it, or `error`.
pub type Answers = Vec<(&'static str, String)>;

/// A type that is stored.
pub trait Stored: Serialize + DeserializeOwned {
    /// An invalid or undefined answer is an error, never a panic.
    fn answers(&self) -> Answers;
}

/// Something to do with each fixture, knowing its type.
pub trait Visit {
    fn fixture<T: Stored>(&mut self, name: &'static str);
}

pub fn each_fixture(visit: &mut impl Visit) {
    visit.fixture::<AdjustedCount<bool>>("adjusted_count");
    visit.fixture::<BestThreshold>("best_threshold");
    visit.fixture::<Beta>("beta");
    visit.fixture::<BinaryCosts>("binary_costs");
    visit.fixture::<BinaryCounts>("binary_counts");
    visit.fixture::<ClassCounts<bool>>("class_counts");
    visit.fixture::<ClassWeights<String>>("class_weights");
    visit.fixture::<ConfusionMatrix<String>>("confusion_matrix");
    visit.fixture::<CostMatrix<bool, String>>("cost_matrix");
    visit.fixture::<Fitted<String, Scaled, Negate>>("fitted");
    visit.fixture::<Guarantee>("guarantee");
    visit.fixture::<GuaranteedThreshold>("guaranteed_threshold");
    visit.fixture::<Interval>("interval");
    visit.fixture::<Isotonic>("isotonic");
    visit.fixture::<LabelThresholds>("label_thresholds");
    visit.fixture::<LogisticModel>("logistic_model");
    visit.fixture::<LogitAdjustment<String>>("logit_adjustment");
    visit.fixture::<Losses>("losses");
    visit.fixture::<Monitor<String>>("monitor");
    visit.fixture::<MulticlassFitted<u8, u8, Scaled, Negate>>("multiclass_fitted");
    visit.fixture::<MulticlassPolicy<u8>>("multiclass_policy");
    visit.fixture::<Platt>("platt");
    visit.fixture::<Platt>("platt_scores");
    visit.fixture::<Policy<String>>("policy");
    visit.fixture::<PredictionSets<String>>("prediction_sets");
    visit.fixture::<Prevalence<bool>>("prevalence");
    visit.fixture::<PriorShift<bool>>("prior_shift");
    visit.fixture::<Reliability>("reliability");
    visit.fixture::<Running<BinaryCounts>>("running");
    visit.fixture::<ScoreTally>("score_tally");
    visit.fixture::<SoftAdjustedCount<bool>>("soft_adjusted_count");
    visit.fixture::<Split>("split");
    visit.fixture::<Temperature<String>>("temperature");
    visit.fixture::<Temperature<String>>("temperature_logits");
}

/// Values that the release fitted itself, in `record.rs`. They have no file of their own.
pub fn each_fit(visit: &mut impl Visit) {
    visit.fixture::<Fitted<bool, LogisticModel>>("pipeline_with_guarantee");
    visit.fixture::<Fitted<bool, LogisticModel>>("pipeline_without_calibration");
    visit.fixture::<MulticlassFitted<u8, u8, LogisticModel>>("multiclass_pipeline");
    visit.fixture::<Running<BinaryCounts>>("running_without_rows");
}

/// Two numbers, of which one is at times missing, and a category.
pub fn table(rows: std::ops::Range<usize>) -> Array2<f64> {
    let row = |row: usize| {
        let second = if row % 13 == 5 {
            f64::NAN
        } else {
            (row * 37 % 53) as f64 / 7.0
        };
        [(row * 29 % 101) as f64 / 3.0, second, (row % 3) as f64]
    };
    rows.map(row).collect::<Vec<_>>().into()
}

/// A user's preparation.
#[derive(Serialize, Deserialize)]
pub struct Negate;

impl Transform<f64> for Negate {
    fn transform(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        Ok(-&x)
    }
}

/// A user's model.
#[derive(Serialize, Deserialize)]
pub struct Scaled(f64);

impl Classifier<f64> for Scaled {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        Ok(two_columns(&(&x.column(0) * self.0).to_vec()))
    }
}

/// Both ends, and the fixtures' thresholds and limits.
const P: [f64; 11] = [
    0.0, 1e-9, 0.01, 0.1, 0.125, 0.3, 0.5, 0.625, 0.75, 0.99, 1.0,
];
const SCORES: [f64; 9] = [
    -1e9,
    -6.0,
    -5.999999999999999,
    0.0,
    1.0,
    1.5,
    2.5,
    3.25,
    1e9,
];

fn two_columns(p: &[f64]) -> Array2<f64> {
    p.iter().map(|p| [1.0 - p, *p]).collect::<Vec<_>>().into()
}

fn three_columns() -> Array2<f64> {
    array![[0.5, 0.5, 0.0], [0.25, 0.0, 0.75], [0.75, 0.125, 0.125]]
}

fn shares<L: counterweight::Label>(classes: &[L]) -> Result<Prevalence<L>> {
    Prevalence::new(classes.iter().cloned().zip([0.375, 0.625]))
}

fn ends(interval: Interval) -> [f64; 4] {
    [
        interval.estimate(),
        interval.lower(),
        interval.upper(),
        interval.level(),
    ]
}

fn cells(counts: BinaryCounts) -> [f64; 4] {
    let flagged = [counts.true_positives(), counts.false_positives()];
    [
        flagged[0],
        flagged[1],
        counts.false_negatives(),
        counts.true_negatives(),
    ]
}

/// The policy within a fitted pipeline, read in a way that every release allows.
fn policy_of<P: DeserializeOwned>(fitted: &impl Serialize) -> P {
    P::deserialize(&serde_json::to_value(fitted).unwrap()["policy"]).unwrap()
}

fn flat<T>(array: impl IntoIterator<Item = T>) -> Vec<T> {
    array.into_iter().collect()
}

fn answer<T: Debug>(question: impl FnOnce() -> Result<T>) -> String {
    question().map_or("error".into(), |answer| format!("{answer:?}"))
}

/// Implements [`Stored`]. An answer may use `?`, and must hold only types of the standard library.
macro_rules! ask {
    ($($type:ty as $value:ident { $($name:ident: $answer:expr,)+ })+) => {$(
        impl Stored for $type {
            #[allow(clippy::needless_question_mark)]
            fn answers(&self) -> Answers {
                let $value = self;
                vec![$((stringify!($name), answer(|| Ok($answer)))),+]
            }
        }
    )+};
}

ask! {
    AdjustedCount<bool> as count {
        classes: count.classes(),
        shares: count.estimate(&[true, false, false, true, false])?.prevalence().shares().to_vec(),
        interval: ends(count.estimate(&[true, false, false].repeat(9))?.interval(&true, 0.9)?),
    }
    SoftAdjustedCount<bool> as count {
        classes: count.classes(),
        shares: count.estimate_binary(&P, &true)?.prevalence().shares().to_vec(),
        interval: ends(count.estimate_binary(&P, &true)?.interval(&true, 0.9)?),
    }
    BestThreshold as best {
        parts: (best.threshold(), best.value(), cells(best.counts())),
        decisions: flat(best.decide(&[0.0, f64::MAX, f64::INFINITY])?),
    }
    Beta as beta {
        parts: (beta.a(), beta.b(), beta.c(), beta.limits()),
        probabilities: flat(beta.apply(&P)?),
    }
    BinaryCosts as costs {
        parts: (costs.false_positive(), costs.false_negative(), costs.threshold()),
        decisions: flat(costs.decide(&P)?),
    }
    BinaryCounts as counts {
        cells: cells(*counts),
        rates: (counts.recall(), counts.precision(), counts.mcc()),
        interval: ends(counts.interval(Rate::Recall, 0.95)?),
        restated: cells(counts.at_prevalence(0.25)?),
    }
    ClassCounts<bool> as counts {
        counts: flat(counts.iter()),
        summary: (counts.total(), counts.minority(), counts.imbalance_ratio()),
        shares: counts.prevalence().shares().to_vec(),
        interval: ends(counts.exact_interval(&true, 0.95)?),
    }
    ClassWeights<String> as weights {
        weights: flat(weights.iter()),
        rows: flat(weights.sample_weights(&["ok", "fraud"].map(String::from))?),
        correction: weights.correction().factors().to_vec(),
    }
    ConfusionMatrix<String> as matrix {
        classes: matrix.classes(),
        cells: flat(matrix.to_array()?),
        summary: (matrix.accuracy(), matrix.balanced_accuracy(), matrix.mcc()),
        interval: ends(matrix.accuracy_interval(0.95)?),
        fraud: cells(matrix.class("fraud")?),
    }
    CostMatrix<bool, String> as costs {
        parts: (costs.classes(), costs.actions(), flat(costs.costs())),
        decisions: flat(costs.decide(&two_columns(&P))?),
        tie: flat(costs.decide(&array![[0.1, 0.9]])?),
    }
    Fitted<String, Scaled, Negate> as fitted {
        scores: flat(fitted.scores(&array![[0.0], [-0.1], [-1.0], [-2.0]])?),
        probabilities: flat(fitted.probabilities(&array![[0.0], [-0.1], [-1.0], [-2.0]])?),
        decisions: flat(fitted.decide(&array![[0.0], [-0.1], [-1.0], [-2.0]])?),
        parts: (fitted.models().len(), fitted.preparation().is_some(), fitted.monitor().is_some()),
        policy: policy_of::<Policy<String>>(fitted).answers(),
    }
    Fitted<bool, LogisticModel> as fitted {
        probabilities: flat(fitted.probabilities(&table(600..612))?),
        decisions: flat(fitted.decide(&table(600..640))?),
        threshold: policy_of::<Policy<bool>>(fitted).threshold(),
        drift: match fitted.monitor() {
            Some(mut monitor) => Some(fitted.observe(&mut monitor, &table(0..1200))?.drifted()),
            None => None,
        },
    }
    MulticlassFitted<u8, u8, LogisticModel> as fitted {
        probabilities: flat(fitted.probabilities(&table(600..606))?),
        decisions: flat(fitted.decide(&table(600..640))?),
    }
    Guarantee as guarantee {
        is_the_same: *guarantee == Guarantee::false_positive_rate(0.1).confidence(0.9),
        rows_needed: guarantee.rows_needed()?,
    }
    GuaranteedThreshold as cut {
        parts: (cut.threshold(), cells(cut.counts())),
        guarantee: cut.guarantee().answers(),
        decisions: flat(cut.decide(&SCORES)?),
    }
    Interval as interval {
        ends: ends(*interval),
        contains: P.map(|p| interval.contains(p)),
    }
    Isotonic as isotonic {
        knots: (isotonic.scores(), isotonic.probabilities()),
        probabilities: flat(isotonic.apply(&SCORES)?),
    }
    LabelThresholds as cuts {
        parts: (cuts.thresholds(), cuts.unfitted()),
        decisions: flat(cuts.decide(&three_columns())?),
    }
    LogisticModel as model {
        intercepts: flat(model.intercepts()?),
        effects: [flat(model.effects(0, 4.0)?), flat(model.effects(1, 13.0)?)],
        probabilities: flat(model.probabilities(array![[1.0, 10.0, 0.0], [4.0, 7.0, 5.0]].view())?),
        missing: flat(model.probabilities(array![[f64::NAN, f64::NAN, f64::NAN]].view())?),
        unseen_level: flat(model.probabilities(array![[2.0, 11.0, 0.0]].view())?),
        far_out: flat(model.probabilities(array![[1.0, -70.0, 0.0], [1.0, 1e4, 0.0]].view())?),
    }
    LogitAdjustment<String> as adjustment {
        offsets: flat(adjustment.iter()),
        correction: adjustment.correction().factors().to_vec(),
    }
    Losses as losses {
        means: (losses.log_loss(), losses.clipped_log_loss(), losses.brier_score()),
        balanced: losses.balanced().map(|losses| losses.brier_score()),
    }
    Monitor<String> as monitor {
        status: (monitor.status().drifted(), monitor.status().rows()),
        share: monitor.status().prevalence(),
        interval: ends(monitor.status().interval(0.95)?),
        prevalence: monitor.prevalence().shares().to_vec(),
        expected: cells(monitor.status().expected(0.5, 100)?),
        more_of_the_same: {
            let scores = [vec![0.25; 1280], vec![0.5; 400], vec![0.75; 320]].concat();
            let status = monitor.clone().update(&scores)?;
            (status.drifted(), status.rows(), status.prevalence())
        },
        drift: monitor.clone().update(&vec![0.5; 3000])?.drifted(),
    }
    MulticlassFitted<u8, u8, Scaled, Negate> as fitted {
        scores: flat(fitted.scores(&array![[0.0], [0.1], [1.0], [2.0]])?),
        probabilities: flat(fitted.probabilities(&array![[0.0], [0.1], [1.0], [2.0]])?),
        decisions: flat(fitted.decide(&array![[0.0], [0.1], [1.0], [2.0]])?),
        policy: policy_of::<MulticlassPolicy<u8>>(fitted).answers(),
    }
    MulticlassPolicy<u8> as policy {
        parts: (flat(policy.prevalence().iter()), flat(policy.costs().costs())),
        probabilities: flat(policy.probabilities(&two_columns(&P))?),
        decisions: flat(policy.decide(&two_columns(&P))?),
        moved: flat(policy.at_prevalence(&shares(policy.classes())?)?.probabilities(&two_columns(&P))?),
    }
    Platt as platt {
        parts: (platt.slope(), platt.intercept(), platt.limits()),
        probabilities: flat(platt.apply(&P)?),
        scores: flat(platt.apply(&SCORES)?),
    }
    Policy<String> as policy {
        parts: (policy.positive(), flat(policy.prevalence().iter()), policy.threshold()),
        probabilities: flat(policy.probabilities(&P)?),
        decisions: flat(policy.decide(&P)?),
        single_precision: flat(policy.decide(&P.map(|p| p as f32))?),
        moved: flat(policy.at_prevalence(&shares(policy.classes())?)?.probabilities(&P)?),
    }
    PredictionSets<String> as sets {
        parts: (sets.columns(), sets.thresholds(), sets.coverage()),
        sets: flat(sets.predict(&three_columns())?),
    }
    Prevalence<bool> as prevalence {
        shares: flat(prevalence.iter()),
    }
    PriorShift<bool> as shift {
        factors: flat(shift.iter()),
        probabilities: flat(shift.apply(&two_columns(&P))?),
        logits: flat(shift.apply_binary_logits(&SCORES, &true)?),
    }
    Reliability as curve {
        bins: flat(curve.bins().iter().map(|bin| (bin.lower(), bin.upper(), bin.mass()))),
        points: flat(curve.points()),
        error: curve.expected_calibration_error(),
        intervals: flat(curve.bins().iter().map(|bin| bin.interval(0.95).ok().map(ends))),
        merged: {
            let mut twice = curve.clone();
            twice.merge(curve)?;
            flat(twice.bins().iter().map(|bin| bin.mass()))
        },
    }
    Running<BinaryCounts> as running {
        cells: running.get().copied().map(cells),
    }
    ScoreTally as tally {
        rows: (tally.positives(), tally.negatives()),
        bounds: tally.roc_auc_bounds()?,
        thresholds: flat(tally.ranking()?.thresholds().map(|(at, counts)| (at, cells(counts)))),
        added_to: {
            let mut tally = tally.clone();
            tally.add(&P.map(|p| p > 0.2), &P, &true)?;
            tally.roc_auc_bounds()?
        },
    }
    Split as split {
        rows: (split.train(), split.test()),
        taken: flat(split.take(&P[..3])?.0),
    }
    Temperature<String> as scaling {
        parts: (scaling.classes(), scaling.temperature(), scaling.biases(), scaling.floor()),
        probabilities: flat(scaling.apply(&two_columns(&P))?),
        logits: flat(scaling.apply(&array![[-3.0, 2.0], [40.0, f64::NEG_INFINITY]])?),
    }
}
