//! Folds, metrics, thresholds and weights for tags.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, Ranking, Undefined};
use counterweight::multilabel::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{count, float, guarantee, inputs};

hostile! {
    cases = 1000;

    fn folds(i in inputs(), folds in count(), share in float()) {
        let tags = i.x.mapv(|value| value > 0.7);
        let holdout = answer(LabelFolds::holdout(&tags, share, u64::MAX));
        let splits = answer(LabelFolds::new().folds(folds).split(&tags, u64::MAX));
        assert!(splits.as_ref().is_none_or(|splits| splits.len() == folds));
        for split in splits.iter().flatten().chain(&holdout) {
            assert_eq!(split.train().len() + split.test().len(), tags.nrows());
        }
    }

    fn scores_and_thresholds(i in inputs(), guarantee in guarantee(), edge in float()) {
        let tags = i.proba.mapv(|p| p.to_bits() % 3 == 0);
        let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(edge));
        for scores in answers([LabelScores::new(&tags, &i.proba), LabelScores::new(Weighted::counts(&tags, &i.weights), &i.proba)]) {
            let mean = answer(scores.macro_average(Ranking::average_precision, Undefined::Skip));
            assert!(mean.is_none_or(|mean| (0.0..=1.0).contains(&mean)));
            for thresholds in answers([
                scores.best_thresholds(BinaryCounts::f1),
                costs.clone().and_then(|costs| scores.cheapest_thresholds(&vec![costs; i.classes])),
                scores.guaranteed_thresholds(guarantee),
            ]) {
                answer(thresholds.decide(&i.x));
                let flags = thresholds.decide(&i.proba)?;
                for counts in answers([LabelCounts::new(&tags, &flags), LabelCounts::new(Weighted::counts(&tags, &i.q), &flags)]) {
                    answer(counts.macro_average(BinaryCounts::f1, Undefined::Error));
                    assert!(!format!("{counts}{thresholds}").contains("NaN"));
                }
            }
        }
    }

    fn weights(i in inputs(), edge in float()) {
        let tags = i.proba.mapv(|p| p.to_bits() % 3 == 0);
        for weights in answer(balanced_weights(&tags)).into_iter().chain([vec![edge; i.classes].into()]) {
            let corrected = answer(correct_for_weights(&i.proba, &weights));
            assert!(corrected.iter().flatten().all(|p| (0.0..=1.0).contains(p)));
        }
    }
}
