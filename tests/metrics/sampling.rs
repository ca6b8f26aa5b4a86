use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::*;
use proptest::prelude::*;

use super::sample::{all_close, close, sample};
use crate::common::{cases, gaussian};

/// Unit normals one apart have an AUC of Φ(1 / √2).
const AUC: f64 = 0.7602499389065233;

#[test]
fn intervals_cover_when_each_row_stands_for_hundreds() -> Result<(), Error> {
    let actual: Vec<bool> = (0..200).map(|row| row < 100).collect();
    let weights = Vec::from_iter(actual.iter().map(|&y| if y { 200.0 } else { 1000.0 }));
    let shift: ndarray::Array1<f64> = actual.iter().map(|&y| f64::from(y)).collect();
    let sample = SamplingWeights::new(&actual, &weights)?;
    // Cutting at 1 flags half the positives, and 1 − Φ(1) of the negatives.
    let precision = 0.5 / (0.5 + 5.0 * 0.15865525393145707);
    let mut covered = [0; 6];
    for seed in 0..500 {
        let noise = gaussian(200, 2, seed);
        let [first, second] = [0, 1].map(|column| &noise.column(column) + &shift);
        let flagged = first.mapv(|score| score >= 1.0);
        let p = flagged.mapv(|flag| if flag { 0.9 } else { 0.1 });
        let intervals = [
            (
                Ranking::new(Weighted::counts(&actual, &weights), &first, &true)?
                    .roc_auc_interval(0.95)?,
                AUC,
            ),
            (sample.ranking(&first, &true)?.roc_auc_interval(0.95)?, AUC),
            (
                sample
                    .auc_comparison(&first, &second, &true)?
                    .interval(0.95)?,
                0.0,
            ),
            (sample.interval(&flagged, &true, Rate::Recall, 0.95)?, 0.5),
            (
                sample.interval(&flagged, &true, Rate::Precision, 0.95)?,
                precision,
            ),
            (
                sample.reliability(&p, &true, Binning::Uniform(2))?.bins()[1].interval(0.95)?,
                precision,
            ),
        ];
        for (covered, (interval, truth)) in covered.iter_mut().zip(intervals) {
            *covered += u32::from(interval.contains(truth));
        }
    }
    assert!(covered[0] < 75, "{covered:?}");
    assert!(
        covered[1..].iter().all(|n| (460..=492).contains(n)),
        "{covered:?}"
    );
    Ok(())
}

#[test]
fn a_heavy_row_that_decides_the_auc_counts_for_less() -> Result<(), Error> {
    // Ninety positives above all negatives, and one that stands for ten below them.
    let actual: Vec<bool> = (0..101).map(|row| row < 91).collect();
    let scores = [vec![2.0; 90], vec![0.0], vec![1.0; 10]].concat();
    let weights = [vec![1.0; 90], vec![10.0], vec![1.0; 10]].concat();
    let ranking = SamplingWeights::new(&actual, &weights)?.ranking(&scores, &true)?;
    // The variance of a weighted mean is Σ w² d² / (Σ w)², and the spread here is 0.09.
    let size = 0.09 / ((90.0 * 0.01 + 100.0 * 0.81) / 1e4);
    close(ranking.roc_auc_variance()?, 0.09 / (size - 1.0));
    Ok(())
}

#[test]
fn a_class_is_worth_its_effective_size() -> Result<(), Error> {
    // (1 + 1 + 4)² / (1 + 1 + 16) = 2, and four equal rows are worth 4.
    let actual = ["a", "a", "a", "b", "b", "b", "b", "c"];
    let weights = [1.0, 1.0, 4.0, 50.0, 50.0, 50.0, 50.0, 0.0];
    let sample = SamplingWeights::new(&actual, &weights)?;
    let expected = [1.0 / 3.0, 1.0 / 3.0, 4.0 / 3.0, 1.0, 1.0, 1.0, 1.0, 0.0];
    all_close(&sample.effective_weights().to_vec(), &expected);

    let scores = [0.9, 0.3, 0.6, 0.1, 0.7, 0.4, 0.2, 0.5];
    close(
        sample.ranking(&scores, &"a")?.roc_auc_variance()?,
        Ranking::new(Weighted::counts(&actual, &expected), &scores, &"a")?.roc_auc_variance()?,
    );
    assert!(matches!(
        sample.ranking(&scores, &"c"),
        Err(Error::MissingClass { .. })
    ));
    assert!(matches!(
        sample.ranking(&scores[1..], &"a"),
        Err(Error::LengthMismatch { .. })
    ));
    Ok(())
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn equal_weights_of_any_size_give_the_unweighted_intervals(
        s in sample(),
        weight in prop::sample::select(&[1e-200, 0.3, 1e200][..]),
    ) {
        let sample = SamplingWeights::new(&s.actual, &vec![weight; s.p.len()])?;
        let flagged = Vec::from_iter(s.p.iter().map(|&p| p >= s.p[0]));
        let counts = BinaryCounts::from_decisions(&s.actual, &flagged, &true)?;
        let bins = || Binning::Uniform(3);
        let mut pairs = vec![
            (
                sample.ranking(&s.p, &true)?.roc_auc_interval(0.9)?,
                Ranking::new(&s.actual, &s.p, &true)?.roc_auc_interval(0.9)?,
            ),
            (sample.accuracy_interval(&flagged, 0.9)?, counts.interval(Rate::Accuracy, 0.9)?),
        ];
        for rate in [Rate::Recall, Rate::Specificity, Rate::Precision, Rate::FlaggedRate] {
            pairs.push((sample.interval(&flagged, &true, rate, 0.9)?, counts.interval(rate, 0.9)?));
        }
        let plain = Reliability::new(&s.actual, &s.p, &true, bins())?;
        for (bin, plain) in sample.reliability(&s.p, &true, bins())?.bins().iter().zip(plain.bins()) {
            pairs.push((bin.interval(0.9)?, plain.interval(0.9)?));
        }
        for (found, expected) in pairs {
            all_close(&[found.lower(), found.upper()], &[expected.lower(), expected.upper()]);
        }
    }
}
