use counterweight::Error;
use counterweight::metrics::*;
use counterweight::prevalence::ClassCounts;
use ndarray::Array2;

use super::sample::{close, pairwise_auc};
use crate::common::data_sets;

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn each_column_ranks_the_rarest_class() -> Result<(), Error> {
    for data in data_sets() {
        let counts = ClassCounts::from_labels(&data.y)?;
        let rare = counts.minority().as_str();
        let actual: Vec<bool> = data.y.iter().map(|label| label == rare).collect();
        for scores in data.x.columns() {
            let ranking = Ranking::new(&data.y, scores, rare)?;
            let expected = pairwise_auc(&actual, &scores.to_vec());
            assert_eq!(ranking.roc_auc(), expected, "{}", data.name);
            assert_eq!(roc_auc(&data.y, scores, rare)?, expected, "{}", data.name);
            assert!(ranking.convex_hull().roc_auc() >= expected.max(0.5));

            let best = ranking.best_threshold(BinaryCounts::balanced_accuracy)?;
            let decisions = best.decide(scores)?;
            let matrix = ConfusionMatrix::new(&actual, &decisions)?;
            assert_eq!(matrix.class(&true)?, best.counts(), "{}", data.name);
            close(matrix.balanced_accuracy(), best.value());
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn predicting_the_prevalence_scores_chance() -> Result<(), Error> {
    for data in data_sets() {
        let prevalence = ClassCounts::from_labels(&data.y)?.prevalence();
        let (shares, classes) = (prevalence.shares(), || prevalence.classes().to_vec());
        let proba = Array2::from_shape_fn((data.y.len(), shares.len()), |(_, k)| shares[k]);

        let matrix = ClassScores::new(&data.y, &proba, classes())?.confusion_matrix()?;
        close(matrix.balanced_accuracy(), 1.0 / shares.len() as f64);
        close(
            matrix.accuracy(),
            shares.iter().copied().fold(0.0, f64::max),
        );
        let entropy = shares.iter().map(|share| -share * share.ln()).sum();
        close(
            ClassScores::new(&data.y, &proba, classes())?
                .losses()
                .log_loss(),
            entropy,
        );
        let auc = MulticlassAuc::new(&data.y, &proba, classes())?;
        close(auc.one_vs_one().macro_average(), 0.5);
        let reliability =
            ClassScores::new(&data.y, &proba, classes())?.reliability(Binning::Quantile(10))?;
        close(reliability.expected_calibration_error(), 0.0);
    }
    Ok(())
}
