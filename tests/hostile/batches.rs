//! Tallies, running metrics and the scores of many classes.

use counterweight::data::Weighted;
use counterweight::metrics::*;
use counterweight::prevalence::ClassCounts;

use super::answers::{answer, answers, hostile};
use super::inputs::{count, inputs};

hostile! {
    cases = 500;

    fn tallies(i in inputs()) {
        let (mut tally, mut other) = (ScoreTally::new(), ScoreTally::new());
        let added = answer(tally.add(&i.y, &i.p, &1)).map_or(0, |()| i.y.len());
        assert_eq!(tally.positives() + tally.negatives(), added as u64);
        if let Some((low, high)) = answer(tally.roc_auc_bounds()) {
            let exact = roc_auc(&i.y, &i.p.mapv(|p| p.clamp(0.0, 1.0)), &1)?;
            assert!([0.0, low, exact + 1e-12].is_sorted() && [exact - 1e-12, high, 1.0].is_sorted());
        }
        answer(other.add(&i.predicted, &i.q, &1).and_then(|()| tally.merge(&other)));
        answer(tally.ranking());
    }

    fn running_metrics(i in inputs(), bins in count()) {
        let (mut matrix, mut losses) = (Running::new(), Running::new());
        let (mut counts, mut reliability) = (Running::new(), Running::new());
        for (p, w) in [(&i.p, &i.weights), (&i.q, &i.p)] {
            answer(counts.add(BinaryCounts::from_scores(Weighted::counts(&i.y, w), p, &1, 0.5)));
            answer(matrix.add(ConfusionMatrix::new(Weighted::counts(&i.y, w), &i.predicted)));
            answer(losses.add(Losses::binary(Weighted::counts(&i.y, w), p, &1)));
            answer(reliability.add(Reliability::new(Weighted::counts(&i.y, w), p, &1, Binning::Uniform(bins))));
        }
        answer(losses.merge(&losses.clone()).map(|()| (counts, matrix, losses, reliability)));
    }

    fn class_scores(i in inputs(), k in count(), most in count()) {
        let columns = || (0..i.classes as u8).rev();
        let is_share = |value: f64| (0.0..=1.0).contains(&value);
        for scores in answers([
            ClassScores::new(&i.y, &i.proba, columns()),
            ClassScores::new(Weighted::counts(&i.y, &i.weights), &i.proba, columns()),
        ]) {
            assert!(answer(scores.top_k_accuracy(k)).is_none_or(is_share));
            assert!(answer(scores.macro_average(Ranking::roc_auc, Undefined::Skip)).is_none_or(is_share));
            assert!(scores.losses().log_loss() >= 0.0);
            answer(scores.confusion_matrix());
            answer(scores.reliability(Binning::Quantile(k)));
            answer(scores.multiclass_auc());
            answer(scores.ranking(&1));
            answer(ClassCounts::from_labels(&i.predicted).and_then(|seen| scores.recall_by_size(&seen, k..=most)));
        }
    }
}
