use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, MulticlassAuc, Ranking, roc_auc};
use ndarray::{Array2, array};
use proptest::prelude::*;
use rand::RngExt;

use super::sample::{all_close, cells, close, pairwise_auc, repeat, sample};
use crate::common::{cases, gaussian, layouts, on_threads, rng, vector_layouts};

#[test]
fn tied_scores() -> Result<(), Error> {
    let (actual, scores) = ([0, 0, 0, 1, 0, 1], [0.0, -0.0, 0.0, -0.0, 1.0, 1.0_f32]);
    let ranking = Ranking::new(&actual, &scores, &1)?;
    assert_eq!(
        (ranking.roc_auc(), roc_auc(&actual, &scores, &1)?),
        (0.625, 0.625)
    );
    close(ranking.average_precision(), 5.0 / 12.0);
    // The curve passes through (1/4, 1/2).
    close(ranking.partial_roc_auc(0.125)?, 0.125 * 0.25 / 2.0);
    close(ranking.partial_roc_auc(0.25)?, 0.0625);
    Ok(())
}

#[test]
fn the_threshold_search_has_no_grid() -> Result<(), Error> {
    let scores = [0.001, 0.002, 0.003, 0.004, 0.005, 0.006, 0.9];
    let ranking = Ranking::new(&[0, 0, 0, 0, 1, 1, 1], &scores, &1)?;
    let best = ranking.best_threshold(BinaryCounts::balanced_accuracy)?;
    assert_eq!(best.to_string(), "threshold 0.005 (value 1.0000)");

    let neighbors = [1.0, 1.0_f32.next_up()];
    let best = Ranking::new(&[0, 1], &neighbors, &1)?.best_threshold(BinaryCounts::f1)?;
    assert_eq!(best.decide(&neighbors)?, array![false, true]);
    Ok(())
}

#[test]
fn searches_that_find_nothing() -> Result<(), Error> {
    let ranking = Ranking::new(&[0, 0, 1], &[3.0, 2.0, 1.0], &1)?;
    let best = ranking.best_threshold(BinaryCounts::accuracy)?;
    assert_eq!(best.threshold(), f64::INFINITY);
    assert_eq!(best.decide(&[f64::MAX])?, array![false]);
    let precise = |counts: &BinaryCounts| counts.precision() >= Some(0.9);
    let result = ranking.best_threshold_where(BinaryCounts::recall, precise);
    assert!(matches!(result, Err(Error::Infeasible { .. })));
    assert!(matches!(
        ranking.best_threshold(|_| f64::NAN),
        Err(Error::Undefined { .. })
    ));
    let result = ranking.best_threshold(|counts| counts.f_beta(f64::NAN));
    assert!(matches!(result, Err(Error::InvalidParameter { .. })));
    Ok(())
}

#[test]
fn both_sides_need_rows_with_weight() {
    let scores = [0.1, 0.2, 0.3, 0.4];
    assert!(matches!(
        roc_auc(&[2; 4], &scores, &2),
        Err(Error::ClassCount { .. })
    ));
    assert!(matches!(
        roc_auc(&[2; 4], &scores, &5),
        Err(Error::MissingClass { .. })
    ));
    let result = Ranking::new(
        Weighted::counts(&[0, 0, 0, 1], &[1.0, 1.0, 1.0, 0.0]),
        &scores,
        &1,
    );
    assert!(matches!(result, Err(Error::MissingClass { .. })));
    let result = Ranking::new(&[0, 1], &[0.0, f64::NAN], &1);
    assert!(matches!(result, Err(Error::InvalidValue { row: 1, .. })));
    let result = MulticlassAuc::new(&[0, 2], &Array2::<f64>::zeros((2, 3)), 0..3);
    assert!(matches!(result, Err(Error::MissingClass { class, .. }) if class == "1"));
}

#[test]
fn light_rows_survive_beneath_heavy_ones() -> Result<(), Error> {
    let ranking = Ranking::new(
        Weighted::counts(&[0, 1, 0], &[1e30, 1.0, 2.0]),
        &[3.0, 2.0, 1.0],
        &1,
    )?;
    let (_, counts) = ranking.thresholds().nth(1).unwrap();
    assert_eq!(cells(counts), [0.0, 1e30, 1.0, 2.0]);
    assert_eq!(ranking.at_threshold(2.5)?, counts);
    Ok(())
}

#[test]
fn the_fast_auc_is_exact_however_scores_are_spread() -> Result<(), Error> {
    let shapes: [fn(f64) -> f64; 6] = [
        |z| z,
        |z| (3.0 * z).round(),
        |z| (60.0 * z).exp(),
        |z| 1e9 + z * 1e-6,
        |z| z * 1e-320,
        |z| z.tanh() * f64::MAX,
    ];
    let (noise, mut rng) = (gaussian(140_003, 1, 2), rng(3));
    for (shape, share) in shapes.into_iter().zip([0.01, 0.4, 0.9].into_iter().cycle()) {
        let actual: Vec<bool> = noise.iter().map(|_| rng.random_bool(share)).collect();
        let score = |(z, &positive): (&f64, &bool)| shape(z + f64::from(positive));
        let scores: Vec<f64> = noise.iter().zip(&actual).map(score).collect();
        let expected = Ranking::new(&actual, &scores, &true)?.roc_auc();
        assert_eq!(roc_auc(&actual, &scores, &true)?, expected);

        let weights = noise.column(0).abs();
        let auc = || roc_auc(Weighted::counts(&actual, &weights), &scores, &true);
        close(
            auc()?,
            Ranking::new(Weighted::counts(&actual, &weights), &scores, &true)?.roc_auc(),
        );
        assert_eq!(on_threads(1, auc)?, on_threads(3, auc)?);
    }
    Ok(())
}

#[test]
fn auc_of_two_large_sides() -> Result<(), Error> {
    // The i-th of n positives beats i negatives, for i from 1.
    let n = 1_100_000;
    let (actual, scores): (Vec<_>, Vec<_>) = (0..2 * n).map(|row| (row % 2, row as f32)).unzip();
    assert_eq!(
        roc_auc(&actual, &scores, &1)?,
        f64::from(n + 1) / f64::from(2 * n)
    );
    Ok(())
}

#[test]
fn the_hull_ignores_the_scale_of_each_side() -> Result<(), Error> {
    let weights = [1e-300, 1e200, 1e-300, 1e200];
    let ranking = Ranking::new(
        Weighted::counts(&[1, 0, 1, 0], &weights),
        &[4.0, 3.0, 2.0, 1.0],
        &1,
    )?;
    close(ranking.convex_hull().roc_auc(), 0.875);
    Ok(())
}

#[test]
fn multiclass_weights_equal_repeated_rows() -> Result<(), Error> {
    let (scores, mut rng) = (gaussian(40, 3, 4).mapv(f64::round), rng(5));
    let actual: Vec<usize> = (0..40).map(|row| row % 3).collect();
    let weights: Vec<f64> = (0..40).map(|_| f64::from(rng.random_range(0..4))).collect();
    let rows = repeat(&Vec::from_iter(0..40), &weights);
    let repeated = scores.select(ndarray::Axis(0), &rows);
    let expected = MulticlassAuc::new(&repeat(&actual, &weights), &repeated, 0..3)?;
    for scores in layouts(&scores.select(ndarray::Axis(1), &[2, 0, 1])) {
        assert_eq!(
            MulticlassAuc::new(Weighted::counts(&actual, &weights), &scores, [2, 0, 1])?,
            expected
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn auc_is_the_pairwise_count(s in sample()) {
        let r = s.repeated();
        let expected = pairwise_auc(&r.actual, &r.p);
        assert_eq!(s.ranking().roc_auc(), expected);
        assert_eq!(roc_auc(Weighted::counts(&s.actual, &s.weights), &s.p, &true)?, expected);
        close(roc_auc(&r.actual, &r.p, &false)?, 1.0 - expected);
        close(s.ranking().partial_roc_auc(1.0)?, expected);
        for scores in vector_layouts(&r.p) {
            assert_eq!(roc_auc(&r.actual, &scores, &true)?, expected);
            assert_eq!(Ranking::new(&r.actual, &scores, &true)?, s.ranking());
        }
        for scale in [5e-324, 0.1, 1e290] {
            let scaled = s.scaled(scale, scale);
            close(scaled.ranking().roc_auc(), expected);
            close(scaled.ranking().average_precision(), s.ranking().average_precision());
            close(roc_auc(Weighted::counts(&s.actual, &scaled.weights), &s.p, &true)?, expected);
        }
    }

    #[test]
    fn a_perfect_ranking_scores_exactly_one(s in sample()) {
        let scores: Vec<f64> = s.actual.iter().zip(&s.p).map(|(&y, p)| p + 2.0 * f64::from(y)).collect();
        let weights: Vec<f64> = s.q.iter().map(|q| q + 0.1).collect();
        let ranking = Ranking::new(Weighted::counts(&s.actual, &weights), &scores, &true)?;
        assert_eq!((ranking.roc_auc(), ranking.average_precision()), (1.0, 1.0));
        assert_eq!(roc_auc(Weighted::counts(&s.actual, &weights), &scores, &true)?, 1.0);
    }

    #[test]
    fn every_threshold_is_counted_rightly(s in sample()) {
        let ranking = s.ranking();
        for (threshold, counts) in ranking.thresholds() {
            assert_eq!(counts, s.counts(threshold));
        }
        for &threshold in s.p.iter().chain(&s.q) {
            assert_eq!(ranking.at_threshold(threshold)?, s.counts(threshold));
        }
    }

    #[test]
    fn no_threshold_beats_the_best(s in sample(), floor in 0.0..1.0) {
        let metrics: [fn(&BinaryCounts) -> Option<f64>; 3] =
            [BinaryCounts::f1, BinaryCounts::mcc, BinaryCounts::precision];
        let allowed = |counts: &BinaryCounts| counts.recall() >= Some(floor);
        for metric in metrics {
            let best = s.ranking().best_threshold_where(metric, allowed).ok();
            for &threshold in s.p.iter().chain(&s.q).chain(&[f64::INFINITY]) {
                let counts = s.counts(threshold);
                assert!(!allowed(&counts) || metric(&counts) <= best.map(|best| best.value()));
            }
            if let Some(best) = best {
                assert!(allowed(&best.counts()));
                assert_eq!(metric(&s.counts(best.threshold())), Some(best.value()));
            }
        }
    }

    #[test]
    fn exact_ties_go_to_the_highest_threshold(s in sample()) {
        let (ranking, mut candidates) = (s.ranking(), s.repeated().p);
        candidates.push(f64::INFINITY);
        candidates.sort_by(f64::total_cmp);
        let exact = |&threshold: &f64| {
            let c = s.counts(threshold);
            (c.true_positives() * c.negatives() + c.true_negatives() * c.positives()) as u64
        };
        // `max_by_key` takes the last of equal values.
        let expected = candidates.into_iter().max_by_key(exact).unwrap();
        assert_eq!(ranking.best_threshold(BinaryCounts::balanced_accuracy)?.threshold(), expected);
        assert_eq!(ranking.best_threshold(BinaryCounts::adjusted_balanced_accuracy)?.threshold(), expected);
    }

    #[test]
    fn restating_is_reweighting(s in sample(), share in 0.001..0.999) {
        let ranking = s.ranking();
        let restated = ranking.at_prevalence(share)?;
        let was = ranking.prevalence();
        let reweighted = s.scaled(share / was, (1.0 - share) / (1.0 - was));
        for (threshold, counts) in restated.thresholds() {
            all_close(&cells(counts), &cells(reweighted.counts(threshold)));
        }
        close(restated.prevalence(), share);
        close(restated.roc_auc(), ranking.roc_auc());
        close(restated.roc_auc_variance()?, ranking.roc_auc_variance()?);
        close(restated.top_k(ranking.total() as usize)?.recall(), 1.0);
    }

    #[test]
    fn top_k_shares_out_ties(s in sample()) {
        let (ranking, r) = (s.ranking(), s.repeated());
        let rows = r.p.len();
        for k in 0..=rows {
            let chance = |score: f64| {
                let above = r.p.iter().filter(|&&p| p > score).count() as f64;
                let tied = r.p.iter().filter(|&&p| p == score).count() as f64;
                ((k as f64 - above) / tied).clamp(0.0, 1.0)
            };
            let tp: f64 = (0..rows).filter(|&row| r.actual[row]).map(|row| chance(r.p[row])).sum();
            let fp = k as f64 - tp;
            let expected = [tp, fp, ranking.positives() - tp, ranking.negatives() - fp];
            all_close(&cells(ranking.top_k(k)?), &expected);
            all_close(&cells(ranking.top_share(k as f64 / rows as f64)?), &expected);
        }
        assert!(ranking.top_k(rows + 1).is_err());
    }

    #[test]
    fn the_hull_is_convex_and_keeps_every_optimum(s in sample(), price in 0.0..10.0) {
        let (ranking, hull) = (s.ranking(), s.ranking().convex_hull());
        let corners: Vec<_> = hull.thresholds().collect();
        for &(threshold, counts) in &corners {
            assert_eq!(counts, s.counts(threshold));
        }
        for three in corners.windows(3) {
            let [a, b, c] = [0, 1, 2].map(|at| cells(three[at].1));
            assert!((b[0] - a[0]) * (c[1] - b[1]) > (c[0] - b[0]) * (b[1] - a[1]));
        }
        let profit = |c: &BinaryCounts| c.true_positives() - price * c.false_positives();
        close(hull.best_threshold(profit)?.value(), ranking.best_threshold(profit)?.value());
    }
}

#[test]
fn a_partial_area_needs_a_rate_above_zero_and_at_most_one() -> Result<(), Error> {
    let ranking = Ranking::new(&[1, 0, 1, 0], &[0.9, 0.8, 0.7, 0.1], &1)?;
    for max_fpr in [-0.5, 0.0, 1.5, f64::NAN] {
        assert!(ranking.partial_roc_auc(max_fpr).is_err(), "{max_fpr}");
    }
    close(ranking.partial_roc_auc(1.0)?, 0.75);
    Ok(())
}

#[test]
fn the_curves_give_their_columns() -> Result<(), Error> {
    let ranking = Ranking::new(&[1, 0, 1, 0], &[0.9, 0.8, 0.7, 0.7], &1)?;
    let roc = ranking.roc_curve();
    assert_eq!(roc.false_positive_rates(), [0.0, 0.0, 0.5, 1.0]);
    assert_eq!(roc.recalls(), [0.0, 0.5, 0.5, 1.0]);
    assert_eq!(ranking.precision_recall_curve().recalls(), [0.5, 0.5, 1.0]);
    Ok(())
}

#[test]
fn a_score_whose_weight_underflows_at_a_new_prevalence_is_dropped() -> Result<(), Error> {
    let ranking = Ranking::new(
        Weighted::counts(&[1, 1, 0], &[1e-300, 1.0, 1.0]),
        &[0.9, 0.8, 0.1],
        &1,
    )?;
    let curve = ranking.at_prevalence(1e-100)?.precision_recall_curve();
    assert_eq!(curve.thresholds(), [0.8, 0.1]);
    assert_eq!(curve.precisions()[0], 1.0);
    Ok(())
}
