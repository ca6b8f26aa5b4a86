//! What callers may rely on in the public types. Most of it is checked by compiling.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::iter::FusedIterator;
use std::sync::Arc;

use counterweight::calibration::*;
use counterweight::cost::*;
use counterweight::data::*;
use counterweight::metrics::*;
use counterweight::multilabel::*;
use counterweight::ndarray::{Ix2, array};
use counterweight::neighbors::*;
use counterweight::pipeline::*;
use counterweight::prevalence::*;
use counterweight::resampling::*;
use counterweight::validation::*;
use counterweight::weighting::*;
use counterweight::{Error, Interval, Result};

/// A label with nothing but the bounds of `Label`, to catch a derive that asks for more.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum L {
    Common,
    Rare,
}

/// Compiles only if every type has the bounds, and those that all public types share.
macro_rules! assert_traits {
    ([$($bounds:tt)*] $($name:ty),+ $(,)?) => {
        const _: () = {
            const fn has<T: Debug + Clone + Send + Sync + Unpin + $($bounds)*>() {}
            $(has::<$name>();)+
        };
    };
}

assert_traits! { [std::error::Error + 'static] Error }

// Results that a person reads.
assert_traits! { [PartialEq + Display]
    ClassAucs<L>, Losses, Reliability, Report<'_, L>, NetBenefitCurve, CountEstimate<L>,
    LikelihoodEstimate<L>, GoodnessOfFit, Resampled<f32, L>, Selection<L>, ClassCounts<L>,
    Prevalence<L>, PriorShift<L>, ConfusionMatrix<L>, ClassWeights<L>, LogitAdjustment<L>,
    CostMatrix<L>, CostMatrix<L, String>, Platt, Beta, Isotonic, Temperature<L>,
}
assert_traits! { [PartialEq + Display + Copy]
    Interval, AucComparison, BestThreshold, BinaryCounts, BinaryCosts, CostSummary,
}
assert_traits! { [Display] Bags<L>, NewRows<'_, f32, L> }

// Other data.
assert_traits! { [PartialEq]
    Binning, MulticlassAuc<L>, PrecisionRecallCurve, Ranking, RocCurve, CostCurve, RowCosts,
    TrainingWeights, LossTerms<f32, Ix2>, AdjustedCount<L>, SoftAdjustedCount<L>, ClassifyAndCount,
    BalancedSampler<L>, OutOfFold<L>, Table, Schema, Neighbors,
}
assert_traits! { [PartialEq + Copy]
    ReliabilityBin, NetBenefit, FalsePositive, FalseNegative, Origin, Loss, LocalCaseControl,
}
assert_traits! { [Eq] ClassCounts<L>, Split, Progress }
assert_traits! { [] ClassScores<L>, Features<'_, f32>, Row<'_>, TableBuilder }
assert_traits! { [PartialEq] KeyedSampler<L>, Monitor<L>, SparseRows<'_, f32> }
assert_traits! { [PartialEq + Display] Status }
assert_traits! { [PartialEq + Default] ScoreTally, Running<Losses>, Running<ConfusionMatrix<L>> }
assert_traits! { [PartialEq + Default] Running<BinaryCounts>, Running<Reliability> }
assert_traits! { [From<u64>] Context<'_> }
assert_traits! { [Copy] Weighted<'_, L> }
assert_traits! { [PartialEq + Display] SubgroupRates<L> }
assert_traits! { [FusedIterator + 'static] BalancedRows, BalancedBatches }

// Options.
assert_traits! { [PartialEq + Default]
    MaximumLikelihood, MixtureTest, TemperatureScaling<L>, Loss, Search, Target<L>, Clean<L>,
    BalancedBags<L>, Bootstrap, StratifiedKFold, StratifiedSplit, TimeSplit,
}
assert_traits! { [Copy + Eq + Hash] Rate, Undefined }
assert_traits! { [Copy + Eq + Hash + Default] Backend, BorderlineVersion, Editing, Metric, Vote }

// Samplers.
assert_traits! { [PartialEq + Default + Resample<f32, L> + Resample<f64, L>]
    RandomOver<L>, RandomUnder<L>, TomekLinks<L>, EditedNeighbors<L>, NeighborhoodCleaning<L>,
    CondensedNeighbors<L>, OneSidedSelection<L>, NearMiss<L>, NearMiss3<L>, ClusterCentroids<L>,
    Chain<Smote<L>, TomekLinks<L>>,
}
assert_traits! { [PartialEq + Default + Synthesize<f32, L> + Synthesize<f64, L>]
    Smote<L>, BorderlineSmote<L>, Adasyn<L>, KMeansSmote<L>, SmoteN<L>, Rose<L>,
}
assert_traits! { [PartialEq + Synthesize<f32, L> + Synthesize<f64, L>] SmoteNc<L> }
assert_traits! { [Resample<f32, L>] &dyn Resampler<f32, L>, Arc<dyn Resampler<f32, L>> }

// Tags.
assert_traits! { [PartialEq + Display] LabelCounts, LabelThresholds }
assert_traits! { [PartialEq + Default] LabelFolds }
assert_traits! { [PartialEq] LabelScores }

// Guarantees and pipelines.
assert_traits! { [PartialEq + Display + Copy] Guarantee, GuaranteedThreshold }
assert_traits! { [PartialEq + Display]
    Policy<L>, MulticlassPolicy<L, String>, Fitted<L, LogisticModel>,
    MulticlassFitted<L, String, LogisticModel>,
}
// It holds the means to fit its choice, so it is no `Clone`.
const _: fn(Comparison<'static, ()>) -> Box<dyn Display + Send + Sync> = |it| Box::new(it);
assert_traits! { [PartialEq] PredictionSets<L>, GroupedRanking, Audit, RecallFloors<L> }
assert_traits! { [PartialEq + Display] Adaptive<L> }
assert_traits! { [PartialEq + Copy + From<Guarantee> + From<BinaryCosts> + From<ColumnCosts>] Rule }
assert_traits! { [PartialEq + Copy] ColumnCosts }
assert_traits! { [Copy + Eq + Hash] Measure }
assert_traits! { [PartialEq + Default + Learner<f32, L> + Learner<f64, L>] Logistic, Boosted }
assert_traits! { [PartialEq + Classifier<f32> + Classifier<f64>] LogisticModel, BoostedModel, AnyModel }
assert_traits! { [] Pipeline<'_, f32, L, LogisticModel>, Training<'_, f32, L> }
assert_traits! { [From<u64> + From<Context<'static>>] FitOptions<'static> }

assert_traits! { [serde::Serialize + serde::de::DeserializeOwned]
    ClassCounts<String>, Prevalence<String>, PriorShift<String>, AdjustedCount<String>,
    SoftAdjustedCount<String>, BinaryCounts, ConfusionMatrix<String>, BestThreshold,
    ClassWeights<String>, LogitAdjustment<String>, BinaryCosts, CostMatrix<String, u8>, Platt, Beta,
    Isotonic, Temperature<String>, Interval, Split, LogisticModel, Policy<String>,
    MulticlassPolicy<String, u8>, Fitted<String, LogisticModel>,
    MulticlassFitted<String, u8, LogisticModel>, PredictionSets<String>, Monitor<String>,
    ScoreTally, Losses, Reliability, Running<ConfusionMatrix<String>>, LabelThresholds,
    Guarantee, GuaranteedThreshold, Schema, BoostedModel, AnyModel, Audit, Adaptive<String>,
}

const Y: [L; 4] = [L::Common, L::Common, L::Rare, L::Rare];
const P: [f64; 4] = [0.1, 0.6, 0.4, 0.9];

/// Checks that a clone yields the same items, and gives them.
fn replayed<I>(items: I) -> Vec<I::Item>
where
    I: Iterator<Item: PartialEq + Debug> + Clone + Send + Sync,
{
    let all: Vec<_> = items.clone().collect();
    assert_eq!(items.collect::<Vec<_>>(), all);
    all
}

fn assert_reversible<I>(items: I)
where
    I: ExactSizeIterator<Item: PartialEq + Debug> + DoubleEndedIterator + Clone + Send + Sync,
{
    let mut backwards = replayed(items.clone().rev());
    backwards.reverse();
    assert_eq!(backwards.len(), items.len());
    assert_eq!(backwards, replayed(items));
}

#[test]
fn iterators_can_be_cloned_and_most_reversed() -> Result<()> {
    let (counts, weights) = (ClassCounts::from_labels(&Y)?, ClassWeights::balanced(&Y)?);
    assert_reversible(counts.iter());
    assert_reversible(counts.prevalence().iter());
    assert_reversible(weights.iter());
    assert_reversible(weights.correction().iter());
    assert_reversible(LogitAdjustment::new(&counts.prevalence(), 1.0)?.iter());

    let x = array![[0.9, 0.1], [0.4, 0.6], [0.6, 0.4], [0.1, 0.9]];
    let matrix = ClassScores::new(&Y, &x, counts.classes())?.confusion_matrix()?;
    assert_reversible(matrix.cells());
    assert_reversible(matrix.per_class());
    let auc = MulticlassAuc::new(&Y, &x, counts.classes())?;
    assert_reversible(auc.one_vs_rest().iter());

    let ranking = Ranking::new(&Y, &P, &L::Rare)?;
    assert_reversible(ranking.roc_curve().points());
    assert_reversible(ranking.precision_recall_curve().points());
    assert_reversible(Reliability::new(&Y, &P, &L::Rare, Binning::Uniform(2))?.points());
    assert_reversible(NetBenefitCurve::new(&Y, &P, &L::Rare, &[0.2, 0.5])?.points());
    replayed(ranking.thresholds());
    replayed(CostCurve::new(&ranking).points());

    let target = Target::Counts(vec![(L::Rare, 5)]);
    let smote = Smote::new().neighbors(1).target(target);
    assert_reversible(smote.resample(&x, &Y, 1)?.origins());
    assert_reversible(smote.new_rows(&x, &Y, 1)?.origins());
    assert_reversible(BalancedBags::new().bootstrap(true).draw(&Y, 1)?.iter());
    Ok(())
}

#[test]
fn results_outlive_what_they_do_not_need() -> Result<()> {
    let (x, ranking) = (array![[0.0], [1.0], [2.0]], Ranking::new(&Y, &P, &L::Rare)?);
    let (costs, rows, new) = {
        let y = vec![L::Common, L::Common, L::Rare];
        let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(2.0))?;
        let (sampler, rose) = (BalancedSampler::new(&y)?, Rose::new());
        let new = rose.new_rows(&x, &y, 1)?;
        (costs.cost_by_threshold(&ranking), sampler.rows(1), new)
    };
    assert_eq!(replayed(costs).len(), 5);
    assert!(rows.take(10).all(|row| row < 3));
    assert_eq!(new.nrows(), 1);
    Ok(())
}

#[test]
fn tables_and_sparse_rows_take_owned_or_borrowed_lists() -> Result<()> {
    let (header, records) = (vec!["x".to_owned()], vec![vec![Some(1.5)]]);
    let borrowed = Table::from_records(&header, &records, |_| false)?;
    let parts: Vec<Table> = Table::from_records(header, records, |_| false)?.partition_by("x")?;
    assert_eq!(parts, [borrowed.without(&[])?]);

    let pairs = vec![vec![(3, 1.5_f32)]];
    let borrowed: SparseRows<'static, f32> = SparseRows::from_rows(4, &pairs)?;
    assert_eq!(SparseRows::from_rows(4, pairs)?, borrowed);
    Ok(())
}

#[test]
fn classes_beside_labels_may_be_borrowed() -> Result<()> {
    let y = ["a", "a", "b", "b"].map(String::from);
    let p = array![[0.9, 0.1], [0.4, 0.6], [0.6, 0.4], [0.1, 0.9]];
    let (counts, w) = (ClassCounts::from_labels(&y)?, [1.0, 2.0, 3.0, 4.0]);
    let matrix = ConfusionMatrix::new(&y, &y)?;
    macro_rules! assert_alike {
        (|$classes:ident| $($call:expr),+ $(,)?) => {$(
            let $classes = counts.classes();
            let borrowed = $call?;
            let $classes = ["a", "b"].map(String::from);
            assert_eq!($call?, borrowed);
        )+};
    }
    assert_alike! { |classes|
        ClassScores::new(&y, &p, classes).and_then(|scores| scores.confusion_matrix()),
        ClassScores::new(Weighted::counts(&y, &w), &p, classes).and_then(|scores| scores.confusion_matrix()),
        matrix.clone().with_classes(classes),
        ClassScores::new(&y, &p, classes).map(|scores| scores.losses()),
        ClassScores::new(Weighted::counts(&y, &w), &p, classes).map(|scores| scores.losses()),
        MulticlassAuc::new(&y, &p, classes),
        MulticlassAuc::new(Weighted::counts(&y, &w), &p, classes),
        ClassScores::new(&y, &p, classes).and_then(|scores| scores.reliability(Binning::Uniform(2))),
        ClassScores::new(Weighted::counts(&y, &w), &p, classes).and_then(|scores| scores.reliability(Binning::Uniform(2))),
        Loss::log().evaluate(&y, &p, classes),
        Loss::log().evaluate(Weighted::counts(&y, &w), &p, classes),
        TemperatureScaling::new().classes(classes).fit(&y, &p),
    }

    // Literals still take their type from the labels.
    ClassScores::new(&[0_u8, 0, 1, 1], &p, 0..2)?.losses();
    ClassScores::new(&[0, 0, 1, 1], &p, [0, 1])?.losses();
    ClassScores::new(&["a", "a", "b", "b"], &p, ["a", "b"])?.losses();
    TemperatureScaling::new()
        .classes(0..2)
        .fit(&[0_u8, 0, 1, 1], &p)?;
    Ok(())
}

#[test]
fn closures_name_their_error_as_documented() -> Result<(), Box<dyn std::error::Error>> {
    type Boxed = Box<dyn std::error::Error + Send + Sync>;
    let size = |rows: &[usize]| Ok::<_, Boxed>(rows.len() as f64);
    let interval = Bootstrap::new().interval(&Y, size, 1);
    assert_eq!(interval.ok().map(|size| size.estimate()), Some(4.0));
    Ok(())
}

#[test]
fn messages_count_in_the_singular() {
    let short = roc_auc(&Y, &[0.5], &L::Rare).unwrap_err().to_string();
    assert!(short.starts_with("`scores` has 1 row but"), "{short}");
    let narrow = ClassScores::new(&[0], &array![[1.0]], 0..2)
        .map(|scores| scores.losses())
        .unwrap_err();
    assert!(narrow.to_string().contains("has 1 column:"), "{narrow}");
    let small = StratifiedKFold::new().folds(2).split(&Y[..3], 1);
    assert!(small.unwrap_err().to_string().contains("Rare has 1 row,"));
}
