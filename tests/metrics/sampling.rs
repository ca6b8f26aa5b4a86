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
    let sample = Weighted::sampled(&actual, &weights);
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
            (
                Ranking::new(sample, &first, &true)?.roc_auc_interval(0.95)?,
                AUC,
            ),
            (
                AucComparison::new(sample, &first, &second, &true)?.interval(0.95)?,
                0.0,
            ),
            (
                BinaryCounts::from_decisions(sample, &flagged, &true)?
                    .interval(Rate::Recall, 0.95)?,
                0.5,
            ),
            (
                BinaryCounts::from_decisions(sample, &flagged, &true)?
                    .interval(Rate::Precision, 0.95)?,
                precision,
            ),
            (
                Reliability::new(sample, &p, &true, Binning::Uniform(2))?.bins()[1]
                    .interval(0.95)?,
                precision,
            ),
        ];
        for (covered, (interval, truth)) in covered.iter_mut().zip(intervals) {
            *covered += u32::from(interval.contains(truth));
        }
    }
    assert!(covered[0] < 75, "{covered:?}");
    // Room for an unseen row makes the last two err on the safe side.
    assert!(
        covered[1..].iter().all(|n| (465..=495).contains(n)),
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
    let ranking = Ranking::new(Weighted::sampled(&actual, &weights), &scores, &true)?;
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
    let sample = Weighted::sampled(&actual, &weights);
    let expected = [1.0 / 3.0, 1.0 / 3.0, 4.0 / 3.0, 1.0, 1.0, 1.0, 1.0, 0.0];

    let scores = [0.9, 0.3, 0.6, 0.1, 0.7, 0.4, 0.2, 0.5];
    close(
        Ranking::new(sample, &scores, &"a")?.roc_auc_variance()?,
        Ranking::new(Weighted::counts(&actual, &expected), &scores, &"a")?.roc_auc_variance()?,
    );
    assert!(matches!(
        Ranking::new(sample, &scores, &"c"),
        Err(Error::MissingClass { .. })
    ));
    assert!(matches!(
        Ranking::new(sample, &scores[1..], &"a"),
        Err(Error::LengthMismatch { .. })
    ));
    Ok(())
}

/// Rows are kept by their class, their decision or their score, each with 1 over its chance.
#[test]
fn rates_are_covered_however_the_rows_were_thinned() -> Result<(), Error> {
    use rand::RngExt;

    const CUT: f64 = 1.5;
    let designs: [fn(bool, f64) -> f64; 4] = [
        |positive, _| if positive { 1.0 } else { 0.01 },
        |_, score| if score >= CUT { 1.0 } else { 0.02 },
        |_, score| (0.02 * score.exp()).clamp(0.005, 1.0),
        |positive, score| (0.03 * (score / 2.0).exp() * if positive { 10.0 } else { 1.0 }).min(1.0),
    ];
    // One row in 40 is positive, and shifted by 2. These are the normal tails at 1.5 and -0.5.
    let (alarms, recall) = (0.0668072012688581, 0.691462461274013);
    let truths = [
        (Rate::Recall, recall),
        (Rate::Precision, recall / (recall + 39.0 * alarms)),
        (Rate::FalsePositiveRate, alarms),
    ];
    for (design, chance) in designs.into_iter().enumerate() {
        let (mut covered, mut rng) = ([0; 3], crate::common::rng(7));
        for seed in 0..300 {
            let (mut y, mut scores, mut weights) = (Vec::new(), Vec::new(), Vec::new());
            for noise in gaussian(4000, 1, seed) {
                let positive = rng.random_bool(0.025);
                let score = noise + 2.0 * f64::from(positive);
                if rng.random_bool(chance(positive, score)) {
                    y.push(positive);
                    scores.push(score);
                    weights.push(chance(positive, score).recip());
                }
            }
            let counts =
                BinaryCounts::from_scores(Weighted::sampled(&y, &weights), &scores, &true, CUT)?;
            for (covered, (rate, truth)) in covered.iter_mut().zip(truths) {
                *covered += u32::from(counts.interval(rate, 0.95).is_ok_and(|i| i.contains(truth)));
            }
        }
        assert!(covered.iter().all(|&n| n >= 279), "{design}: {covered:?}");
    }
    Ok(())
}

#[test]
fn sampled_counts_keep_their_intervals_when_merged_and_saved() -> Result<(), Error> {
    let (y, flagged) = ([1, 1, 0, 0, 1, 0], [true, false, true, false, true, false]);
    let weights = [1.0, 40.0, 1.0, 40.0, 2.0, 70.0];
    let counts = |rows: std::ops::Range<usize>| {
        let y = Weighted::sampled(&y[rows.clone()], &weights[rows.clone()]);
        BinaryCounts::from_decisions(y, &flagged[rows], &1)
    };
    let mut merged = counts(0..3)?;
    merged.merge(&counts(3..6)?)?;
    let expected = counts(0..6)?.interval(Rate::Recall, 0.9)?;
    for (_, loaded) in crate::common::round_trips(&merged) {
        let found = loaded.interval(Rate::Recall, 0.9)?;
        all_close(
            &[found.lower(), found.upper()],
            &[expected.lower(), expected.upper()],
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn equal_weights_of_any_size_give_the_unweighted_intervals(
        s in sample(),
        weight in prop::sample::select(&[1e-200, 0.3, 1e200][..]),
    ) {
        let weights = vec![weight; s.p.len()];
        let sample = Weighted::sampled(&s.actual, &weights);
        let flagged = Vec::from_iter(s.p.iter().map(|&p| p >= s.p[0]));
        let counts = BinaryCounts::from_decisions(&s.actual, &flagged, &true)?;
        let bins = || Binning::Uniform(3);
        let mut pairs = vec![
            (
                Ranking::new(sample, &s.p, &true)?.roc_auc_interval(0.9)?,
                Ranking::new(&s.actual, &s.p, &true)?.roc_auc_interval(0.9)?,
            ),
            (ConfusionMatrix::new(sample, &flagged)?.accuracy_interval(0.9)?, counts.interval(Rate::Accuracy, 0.9)?),
        ];
        for rate in [Rate::Recall, Rate::Specificity, Rate::Precision, Rate::FlaggedRate] {
            pairs.push((BinaryCounts::from_decisions(sample, &flagged, &true)?.interval(rate, 0.9)?, counts.interval(rate, 0.9)?));
        }
        let plain = Reliability::new(&s.actual, &s.p, &true, bins())?;
        for (bin, plain) in Reliability::new(sample, &s.p, &true, bins())?.bins().iter().zip(plain.bins()) {
            pairs.push((bin.interval(0.9)?, plain.interval(0.9)?));
        }
        for (found, expected) in pairs {
            all_close(&[found.lower(), found.upper()], &[expected.lower(), expected.upper()]);
        }
    }
}
