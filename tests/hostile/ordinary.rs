//! Unusual but ordinary input, which every call of its kind must accept.

use counterweight::Result;
use counterweight::calibration::*;
use counterweight::cost::*;
use counterweight::data::Weighted;
use counterweight::metrics::*;
use counterweight::neighbors::{Backend, Search};
use counterweight::pipeline::*;
use counterweight::prevalence::*;
use counterweight::resampling::*;
use counterweight::weighting::*;
use ndarray::{Array1, Array2, array};

/// Fails with every call that did not give the expected value.
macro_rules! all_give {
    ($expected:expr; $($call:expr),+ $(,)?) => {{
        let mut wrong = String::new();
        $(match (|| -> Result<_> { Ok($call) })() {
            Ok(found) if found == $expected => {}
            other => wrong += &format!("\n{} gave {other:?}", stringify!($call)),
        })+
        assert!(wrong.is_empty(), "{wrong}");
    }};
}

const Y: [i32; 5] = [0, 0, 1, 0, 1];
const P: [f64; 5] = [0.1, 0.2, 0.4, 0.6, 0.9];

fn both_columns(p: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((p.len(), 2), |(row, class)| [1.0 - p[row], p[row]][class])
}

fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(1.0)).unwrap()
}

fn matrix() -> CostMatrix<i32> {
    CostMatrix::from_fn(0..2, 0..2, |a, b| f64::from(a != b)).unwrap()
}

fn near(value: f64, expected: f64) -> bool {
    (value - expected).abs() < 1e-6
}

#[test]
fn an_empty_batch_gives_an_empty_result() -> Result<()> {
    let (none, no_rows) = (Array1::<f64>::zeros(0), Array2::<f64>::zeros((0, 2)));
    let (no_labels, proba) = (Array1::<i32>::zeros(0), both_columns(&P));
    let (weights, ranking) = (ClassWeights::balanced(&Y)?, Ranking::new(&Y, &P, &1)?);
    let (shift, modest) = (weights.correction(), Guarantee::recall(0.3).confidence(0.5));
    let policy = Policy::fit(&Y, &P, &1, costs())?;
    let pipeline = Pipeline::new(Logistic::new());
    let fitted = pipeline.fit_binary(&proba, &Y, &1, costs(), 0)?;
    all_give! { 0;
        Platt::fit(&Y, &P, &1)?.apply(&none)?.len(),
        Platt::fit_scores(&Y, &P, &1)?.apply(&none)?.len(),
        Beta::fit(&Y, &P, &1)?.apply(&none)?.len(),
        Isotonic::fit(&Y, &P, &1)?.apply(&none)?.len(),
        TemperatureScaling::new().fit(&Y, &proba)?.apply(&no_rows)?.len(),
        TemperatureScaling::new().fit_logits(&Y, &proba)?.apply(&no_rows)?.len(),
        shift.apply(&no_rows)?.len(),
        shift.apply_logits(&no_rows)?.len(),
        shift.apply_binary(&none, &1)?.len(),
        shift.apply_binary_logits(&none, &1)?.len(),
        sort_columns(&no_rows, [1, 0])?.len(),
        weights.sample_weights(&no_labels)?.len(),
        weights.sample_weights_f32(&no_labels)?.len(),
        weights.sample_weights(Weighted::counts(&no_labels, &none))?.len(),
        costs().decide(&none)?.len(),
        costs().select(&none, 3)?.len(),
        matrix().decide(&no_rows)?.len(),
        matrix().select(&no_rows, &1, 3)?.len(),
        matrix().action_costs(&no_rows)?.len(),
        RowCosts::from_fee(1.0, &none)?.decide(&none)?.len(),
        RowCosts::from_fee(1.0, &none)?.gains(&none)?.len(),
        ranking.best_threshold(BinaryCounts::f1)?.decide(&none)?.len(),
        ranking.guaranteed_threshold(modest)?.decide(&none)?.len(),
        PredictionSets::fit(&Y, &proba, 0..2, 0.5)?.predict(&no_rows)?.len(),
        policy.probabilities(&none)?.len(),
        policy.decide(&none)?.len(),
        MulticlassPolicy::fit(&Y, &proba, &matrix())?.decide(&no_rows)?.len(),
        fitted.decide(&no_rows)?.len(),
        fitted.models()[0].probabilities(no_rows.view())?.len(),
        pipeline.fit(&proba, &Y, &matrix(), 0)?.decide(&no_rows)?.len(),
    }
    Ok(())
}

#[test]
fn the_log_of_zero_ranks_last() {
    let logs = [f64::NEG_INFINITY, f64::NEG_INFINITY, -2.0, -1.0, -0.1];
    let columns = both_columns(&[0.0, 0.0, 0.2, 0.5, 1.0]).mapv(f64::ln);
    let (w, fees) = ([2.0; 5], RowCosts::from_fee(1.0, &[3.0; 5]).unwrap());
    all_give! { true;
        near(roc_auc(&Y, &logs, &1)?, 5.0 / 6.0),
        near(roc_auc(Weighted::counts(&Y, &w), &logs, &1)?, 5.0 / 6.0),
        near(Ranking::new(Weighted::counts(&Y, &w), &logs, &1)?.roc_auc(), 5.0 / 6.0),
        near(Ranking::new(Weighted::sampled(&Y, &w), &logs, &1)?.roc_auc(), 5.0 / 6.0),
        near(AucComparison::new(&Y, &logs, &P, &1)?.first(), 5.0 / 6.0),
        near(MulticlassAuc::new(&Y, &columns, 0..2)?.one_vs_one().macro_average(), 5.0 / 6.0),
        BinaryCounts::from_scores(&Y, &logs, &1, -5.0)?.true_negatives() == 2.0,
        Ranking::new(&Y, &logs, &1)?.best_threshold(BinaryCounts::f1)?.decide(&logs)?
            == array![false, false, true, true, true],
        fees.cheapest_threshold(&Y, &logs, &1)?.threshold() > -5.0,
        Isotonic::fit(&Y, &logs, &1)?.apply(&logs)? == array![0.5 / 3.0, 0.5 / 3.0, 0.5, 0.5, 0.75],
    }
}

#[test]
fn a_masked_logit_has_no_probability() {
    let logits = array![[1.0, f64::NEG_INFINITY, 1.0]];
    let shift = PriorShift::from_factors([(0, 1.0), (1, 9.0), (2, 1.0)]).unwrap();
    all_give! { true;
        near(Loss::log().evaluate(&[0], &logits, 0..3)?.mean(), 2_f64.ln()),
        near(Loss::focal(2.0).evaluate(&[0], &logits, 0..3)?.mean(), 2_f64.ln() / 4.0),
        Loss::log().evaluate_binary(&[0], &[f64::NEG_INFINITY], &1)?.mean() == 0.0,
        shift.apply_logits(&logits)?[[0, 1]] == f64::NEG_INFINITY,
    }
}

#[test]
fn a_row_of_no_weight_may_have_any_label() {
    let (y, w) = ([0, 0, 1, 0, 1, -100], [1.0, 1.0, 1.0, 1.0, 1.0, 0.0]);
    let (padded, p) = (
        both_columns(&[0.1, 0.2, 0.4, 0.6, 0.9, 0.5]),
        both_columns(&P),
    );
    let (focal, bins) = (Loss::focal(2.0), || Binning::Uniform(2));
    let scaling = TemperatureScaling::new().classes(0..2);
    all_give! { true;
        focal.evaluate(Weighted::counts(&y, &w), &padded, 0..2)?.mean() == focal.evaluate(&Y, &p, 0..2)?.mean(),
        ClassScores::new(Weighted::counts(&y, &w), &padded, 0..2)?.losses().log_loss() == ClassScores::new(&Y, &p, 0..2)?.losses().log_loss(),
        ClassScores::new(Weighted::counts(&y, &w), &padded, 0..2)?.confusion_matrix()?.accuracy() == 0.6,
        near(MulticlassAuc::new(Weighted::counts(&y, &w), &padded, 0..2)?.one_vs_rest().macro_average(), 5.0 / 6.0),
        ClassScores::new(Weighted::counts(&y, &w), &padded, 0..2)?.reliability(bins())?.points()
            .eq(ClassScores::new(&Y, &p, 0..2)?.reliability(bins())?.points()),
        near(scaling.fit(Weighted::counts(&y, &w), &padded)?.temperature(), scaling.fit(&Y, &p)?.temperature()),
        ClassWeights::balanced(&Y)?.sample_weights(Weighted::counts(&y, &w))?[5] == 0.0,
        near(ClassWeights::balanced(&Y)?.risk(Weighted::counts(&y, &w), &[1.0; 6])?, 1.0),
        matrix().realized_cost(Weighted::counts(&y, &w), &[0; 6])?.total() == 2.0,
    }
}

#[test]
fn single_precision_on_a_cut_counts_as_double_does() {
    let p: Vec<f32> = (10..100).map(|row| (row / 10) as f32 / 10.0).collect();
    let y: Vec<bool> = (0..90).map(|row| row % 2 == 0).collect();
    let flagged = |flags: Array1<bool>| flags.iter().filter(|&&flag| flag).count();
    let of_counts = |c: BinaryCounts| (c.true_positives() + c.false_positives()) as usize;
    let costs = BinaryCosts::new(FalsePositive(7.0), FalseNegative(3.0)).unwrap();
    all_give! { 30;
        of_counts(BinaryCounts::from_scores(&y, &p, &true, 0.7)?),
        of_counts(Ranking::new(&y, &p, &true)?.at_threshold(0.7)?),
        flagged(costs.decide(&p)?),
        flagged(costs.select(&p, 90)?),
        flagged(RowCosts::new(FalsePositive(&[7.0; 90]), FalseNegative(&[3.0; 90]))?.decide(&p)?),
    }
    let double: Vec<f64> = (10..100).map(|row| f64::from(row / 10) / 10.0).collect();
    all_give! { true;
        Reliability::new(&y, &p, &true, Binning::Uniform(10))?.bins().len() == 9,
        NetBenefitCurve::new(&y, &p, &true, &[0.7])? == NetBenefitCurve::new(&y, &double, &true, &[0.7])?,
    }
}

#[test]
fn distances_that_underflow_tie_at_zero() {
    let x = Array2::from_shape_fn((60, 1), |(row, _)| 10_f64.powi(-5 * row as i32));
    let y: Vec<bool> = (0..60).map(|row| row % 4 == 0).collect();
    for backend in [Backend::Tree, Backend::BruteForce] {
        for standardize in [false, true] {
            let search = || Search::new().backend(backend).standardize(standardize);
            let runs = |sampler: &dyn Resampler<f64, bool>| sampler.resample(&x, &y, 0).map(drop);
            all_give! { ();
                search().nearest(&x, 2).map(drop)?,
                runs(&Smote::new().search(search()))?,
                runs(&Adasyn::new().search(search()))?,
                runs(&KMeansSmote::new().search(search()).min_share(0.1))?,
                runs(&TomekLinks::new().search(search()))?,
                runs(&CondensedNeighbors::new().search(search()))?,
                runs(&NearMiss::new().search(search()).farthest(true))?,
                runs(&ClusterCentroids::new().search(search()).nearest_rows(true))?,
            }
        }
    }
}
