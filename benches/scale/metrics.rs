//! Metrics of all rows at once, and of batches.

use counterweight::data::Weighted;
use counterweight::metrics::{
    AucComparison, Audit, BinaryCounts, Binning, ClassScores, ConfusionMatrix, GroupedRanking,
    Guarantee, Losses, MulticlassAuc, PredictionSets, Ranking, Reliability, Running, ScoreTally,
    SubgroupRates, Undefined, roc_auc,
};
use counterweight::multilabel::{LabelCounts, LabelFolds, LabelScores};
use test_data::bench::predicted;

use crate::Case;
use crate::inputs::{class_probabilities, codes, probabilities, scores, tags, weights};
use crate::measure::{Measurement, measure};

pub const METRICS: &[Case] = &[
    ("ROC AUC, {} rows, 1% positive", 10_000_000, |n| {
        auc(n, 0.01)
    }),
    ("ROC AUC, {} rows, half positive", 1_000_000, |n| {
        auc(n, 0.5)
    }),
    (
        "`Ranking`, average precision and best F1, {} rows",
        500_000,
        |n| {
            let (y, scores) = scores(n, 0.05);
            measure(|| {
                let ranking = Ranking::new(&y, &scores, &true)?;
                Ok((
                    ranking.average_precision(),
                    ranking.best_threshold(BinaryCounts::f1)?,
                ))
            })
        },
    ),
    (
        "`Ranking` and best F1 with sampling weights, {} rows",
        100_000,
        |n| {
            let ((y, scores), weights) = (scores(n, 0.05), weights(n));
            let y = Weighted::sampled(&y, &weights);
            measure(|| Ranking::new(y, &scores, &true)?.best_threshold(BinaryCounts::f1))
        },
    ),
    (
        "`Ranking` and guaranteed precision, {} rows",
        500_000,
        |n| {
            let (y, scores) = scores(n, 0.05);
            measure(|| {
                Ranking::new(&y, &scores, &true)?.guaranteed_threshold(Guarantee::precision(0.3))
            })
        },
    ),
    (
        "`GroupedRanking` and guaranteed recall, {} rows in groups of 20",
        100_000,
        |n| {
            let ((y, scores), groups) = (scores(n, 0.05), codes(n, n / 20, 2));
            let recall = Guarantee::recall(0.8);
            measure(|| {
                GroupedRanking::new(&y, &scores, &true, &groups)?.guaranteed_threshold(recall)
            })
        },
    ),
    ("`AucComparison`, {} rows", 300_000, |n| {
        let ((y, scores), other) = (scores(n, 0.05), weights(n));
        measure(|| AucComparison::new(&y, &scores, &other, &true))
    }),
    ("`MulticlassAuc`, {} rows × 10 classes", 100_000, |n| {
        multiclass_auc(n, 10)
    }),
    ("`MulticlassAuc`, {} rows × 100 classes", 20_000, |n| {
        multiclass_auc(n, 100)
    }),
    ("`MulticlassAuc`, 20,000 rows × {} classes", 100, |n| {
        multiclass_auc(20_000, n)
    }),
    (
        "`ClassScores` and macro AUC, {} rows × 100 classes",
        10_000,
        |n| {
            let (y, p) = class_probabilities(n, 100);
            measure(|| {
                ClassScores::new(&y, &p, 0..100)?.macro_average(Ranking::roc_auc, Undefined::Skip)
            })
        },
    ),
    ("`PredictionSets`, {} rows × 10 classes", 200_000, |n| {
        let (y, p) = class_probabilities(n, 10);
        measure(|| PredictionSets::fit(&y, &p, 0..10, 0.9)?.predict(&p))
    }),
    ("`ConfusionMatrix`, {} rows of 10 classes", 3_000_000, |n| {
        let (actual, predicted) = predicted(n);
        measure(|| Ok(ConfusionMatrix::new(&actual, &predicted)?.mcc()))
    }),
    (
        "`Running<ConfusionMatrix>`, 1,000 classes, {} batches of 32",
        1000,
        |n| {
            let [actual, predicted] = [1, 2].map(|seed| codes(32 * n, 1000, seed));
            measure(|| {
                let mut matrix = Running::new();
                for (actual, predicted) in actual.chunks(32).zip(predicted.chunks(32)) {
                    matrix.add(ConfusionMatrix::new(actual, predicted))?;
                }
                Ok(matrix.get().map(ConfusionMatrix::mcc))
            })
        },
    ),
    (
        "`Running<Reliability>`, 1,000 bins, {} batches of 32",
        1000,
        |n| {
            let (y, p) = probabilities(32 * n);
            measure(|| {
                let mut diagram = Running::new();
                for (y, p) in y.chunks(32).zip(p.chunks(32)) {
                    diagram.add(Reliability::new(y, p, &true, Binning::Uniform(1000)))?;
                }
                Ok(diagram.get().map(Reliability::expected_calibration_error))
            })
        },
    ),
    ("`Losses` and `Reliability`, {} rows", 300_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| {
            let diagram = Reliability::new(&y, &p, &true, Binning::Quantile(10))?;
            Ok((diagram, Losses::binary(&y, &p, &true)?))
        })
    }),
    ("`ScoreTally`, {} batches of 1,000", 1000, |n| {
        let ((y, p), mut tally) = (probabilities(1000 * n), ScoreTally::new());
        let mut batches = y.chunks(1000).zip(p.chunks(1000));
        measure(|| batches.try_for_each(|(y, p)| tally.add(y, p, &true)))
    }),
    ("`SubgroupRates`, {} rows in groups of 100", 300_000, |n| {
        let ((y, scores), groups) = (scores(n, 0.05), codes(n, n / 100, 2));
        let flagged: Vec<bool> = scores.iter().map(|&score| score > 1.0).collect();
        measure(|| SubgroupRates::new(&y, &flagged, &true, &groups))
    }),
    ("`Audit::draw`, {} rows", 200_000, |n| {
        let (_, p) = probabilities(n);
        let flagged: Vec<bool> = p.iter().map(|&p| p > 0.3).collect();
        measure(|| Audit::draw(&p, &flagged, n / 100, 1))
    }),
];

pub const MULTILABEL: &[Case] = &[
    ("`LabelScores`, {} rows × 100 tags", 10_000, |n| {
        label_scores(n, 100)
    }),
    ("`LabelScores`, 10,000 rows × {} tags", 100, |n| {
        label_scores(10_000, n)
    }),
    ("`LabelCounts`, {} rows × 100 tags", 50_000, |n| {
        let (tags, scores) = tags(n, 100);
        let decisions = scores.mapv(|score| score > 1.0);
        measure(|| LabelCounts::new(&tags, &decisions))
    }),
    ("`LabelFolds`, {} rows × 100 tags", 20_000, |n| {
        let (tags, _) = tags(n, 100);
        measure(|| LabelFolds::new().split(&tags, 1))
    }),
];

fn auc(rows: usize, share: f64) -> Measurement {
    let (y, scores) = scores(rows, share);
    measure(|| roc_auc(&y, &scores, &true))
}

fn multiclass_auc(rows: usize, classes: usize) -> Measurement {
    let (y, p) = class_probabilities(rows, classes);
    measure(|| MulticlassAuc::new(&y, &p, 0..classes))
}

fn label_scores(rows: usize, columns: usize) -> Measurement {
    let (tags, scores) = tags(rows, columns);
    measure(|| LabelScores::new(&tags, &scores))
}
