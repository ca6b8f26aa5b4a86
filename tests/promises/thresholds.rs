//! Worked examples, and what is refused.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, Guarantee, GuaranteedThreshold, Ranking};

use crate::common;

/// `positives` positive rows scoring 1, 2, …, above `negatives` negative ones scoring −1, −2, ….
fn separated(positives: i32, negatives: i32) -> Ranking {
    let scores: Vec<f64> = (-negatives..0)
        .chain(1..=positives)
        .map(f64::from)
        .collect();
    let actual: Vec<bool> = scores.iter().map(|&score| score > 0.0).collect();
    Ranking::new(&actual, &scores, &true).unwrap()
}

#[test]
fn the_rank_is_that_of_the_binomial_tail() {
    let fixture = common::fixture("promises.json");
    let ranks: Vec<(i32, f64, f64, f64)> =
        serde_json::from_value(fixture["ranks"].clone()).unwrap();
    assert!(ranks.contains(&(1000, 0.9, 0.05, 85.0)) && ranks.contains(&(28, 0.9, 0.05, 0.0)));
    for (rows, floor, risk, rank) in ranks {
        let cut = |ranking: Ranking, promise: Guarantee| {
            let cut = ranking.guaranteed_threshold(promise.confidence(1.0 - risk));
            cut.ok().map(|cut| cut.threshold())
        };
        let rank = Some(rank).filter(|&rank| rank > 0.0);
        assert_eq!(cut(separated(rows, 3), Guarantee::recall(floor)), rank);
        let ceiling = Guarantee::false_positive_rate(1.0 - floor);
        assert_eq!(
            cut(separated(3, rows), ceiling),
            rank.map(|rank| (-rank).next_up())
        );
    }
}

#[test]
fn too_few_rows_is_an_error_that_says_how_many_will_do() {
    for promise in [
        Guarantee::recall(0.9),
        Guarantee::precision(0.9),
        Guarantee::precision(0.5),
    ] {
        for negatives in [100, 5000] {
            let Err(Error::TooFewRows {
                found: 3, needed, ..
            }) = separated(3, negatives).guaranteed_threshold(promise)
            else {
                panic!("{promise}");
            };
            let needed = needed as i32;
            assert!(
                separated(needed, negatives)
                    .guaranteed_threshold(promise)
                    .is_ok()
            );
            assert!(
                separated(needed - 1, negatives)
                    .guaranteed_threshold(promise)
                    .is_err()
            );
        }
    }
    let error = separated(50, 298).guaranteed_threshold(Guarantee::false_positive_rate(0.01));
    assert_eq!(
        error.unwrap_err().to_string(),
        "false-positive rate at most 1% with 95% confidence needs at least 299 negative rows, not \
         298: label more rows, or ask for a weaker guarantee"
    );
}

#[test]
fn a_tie_at_the_cut_goes_to_the_safe_side_in_either_float_type() {
    // A hard classifier, with 20 errors on each side.
    let actual: Vec<bool> = (0..400).map(|row| row < 200).collect();
    let scores: Vec<f32> = (0..400)
        .map(|row| if (20..220).contains(&row) { 0.7 } else { 0.1 })
        .collect();
    let ranking = Ranking::new(&actual, &scores, &true).unwrap();
    for (promise, flagged) in [
        (Guarantee::recall(0.8), 200),
        (Guarantee::false_positive_rate(0.2), 200),
        (Guarantee::precision(0.8), 200),
    ] {
        let cut = ranking.guaranteed_threshold(promise).unwrap();
        let flags = cut.decide(&scores).unwrap();
        assert_eq!(
            flags.iter().filter(|&&flag| flag).count(),
            flagged,
            "{promise}"
        );
        let counts = BinaryCounts::from_decisions(&actual, &flags, &true).unwrap();
        assert_eq!(cut.counts(), counts);
        assert_eq!(ranking.at_threshold(cut.threshold()).unwrap(), counts);
    }
    let unprovable = ranking.guaranteed_threshold(Guarantee::precision(0.9));
    assert!(matches!(unprovable, Err(Error::Infeasible { .. })));
}

#[test]
fn infinite_scores_keep_the_promise() {
    let actual: Vec<bool> = (0..200).map(|row| row < 100).collect();
    for high in [0.0, f64::MAX, f64::INFINITY] {
        let scores = [[high; 100], [f64::NEG_INFINITY; 100]].concat();
        let ranking = Ranking::new(&actual, &scores, &true).unwrap();
        for promise in [Guarantee::recall(0.9), Guarantee::false_positive_rate(0.1)] {
            let cut = ranking.guaranteed_threshold(promise).unwrap();
            assert_eq!(cut.decide(&scores).unwrap().to_vec(), actual);
        }
    }
}

#[test]
fn a_threshold_that_flags_every_row_or_none_is_refused_with_its_cause() {
    let refusal = |ranking: &Ranking, promise| {
        let error = ranking.guaranteed_threshold(promise).unwrap_err();
        assert!(matches!(error, Error::Undefined { .. }));
        error.to_string()
    };
    // As from a forest: a fifth of each class has the score at the other's end.
    let actual: Vec<bool> = (0..400).map(|row| row < 200).collect();
    let votes = |row| f64::from((40..240).contains(&row));
    let forest = Ranking::new(&actual, &Vec::from_iter((0..400).map(votes)), &true).unwrap();
    let said = refusal(&forest, Guarantee::recall(0.9));
    assert!(said.contains("every negative row") && said.contains("lower the floor"));
    let said = refusal(&forest, Guarantee::false_positive_rate(0.1));
    assert!(said.contains("no row") && said.contains("raise the ceiling"));
    let said = refusal(&forest, Guarantee::precision(0.3));
    assert!(said.contains("every negative row") && said.contains("raise the floor"));

    // Leaving out nothing but a positive row is no better.
    let mut scores: Vec<f64> = (0..400).map(votes).collect();
    scores[0] = -1.0;
    let ranking = Ranking::new(&actual, &scores, &true).unwrap();
    assert!(refusal(&ranking, Guarantee::recall(0.9)).contains("every negative row"));
}

#[test]
fn a_precision_that_only_a_few_cuts_prove_is_found() {
    // The cuts that Bonferroni's bound over all of them proves lie between two doublings.
    for (top, good, bad) in [(30, 300, 2000), (36, 300, 2000), (500, 2700, 30_000)] {
        let actual: Vec<bool> = (0..top)
            .map(|_| false)
            .chain((0..good).map(|row| row % 10 != 5))
            .chain((0..bad).map(|row| row % 50 == 49))
            .collect();
        let scores: Vec<f64> = (0..top + good + bad).map(|rank| -f64::from(rank)).collect();
        let ranking = Ranking::new(&actual, &scores, &true).unwrap();
        let promise = Guarantee::precision(0.7);
        let counts = ranking.guaranteed_threshold(promise).unwrap().counts();
        let past_the_good = counts.flagged() / f64::from(top + good);
        assert!((1.0..1.1).contains(&past_the_good), "{counts}");
    }
}

#[test]
fn refused_weights_are_not_told_to_drop_them() {
    let y = Weighted::sampled(&[true, true, false], &[100.0, 1.0, 100.0]);
    let weighted = Ranking::new(y, &[1.0, 1.0, 0.0], &true);
    let error = weighted
        .unwrap()
        .guaranteed_threshold(Guarantee::recall(0.9));
    let said = error.unwrap_err().to_string();
    assert!(
        said.contains("equal chances") && said.contains("voids the guarantee"),
        "{said}"
    );
}

#[test]
fn counts_and_a_sample_by_class_give_the_threshold_of_their_rows() {
    let y: Vec<bool> = (0..300).map(|row| row >= 150 && row % 2 == 0).collect();
    let scores: Vec<f64> = (0..300).map(f64::from).collect();
    let cut = |y: Weighted<'_, bool>, scores: &[f64]| {
        let ranking = Ranking::new(y, scores, &true).unwrap();
        ranking
            .guaranteed_threshold(Guarantee::recall(0.8))
            .unwrap()
            .threshold()
    };
    let by_class = Vec::from_iter(y.iter().map(|&rare| if rare { 0.3 } else { 70.0 }));
    assert_eq!(
        cut(Weighted::sampled(&y, &by_class), &scores),
        cut((&y).into(), &scores)
    );
    assert_eq!(
        cut(Weighted::counts(&y, &[3.0; 300]), &scores),
        cut((&y.repeat(3)).into(), &scores.repeat(3))
    );
}

#[test]
fn errors_at_the_very_top_do_not_end_the_search_for_precision() {
    let scores: Vec<f64> = (0..5000).map(|rank| -f64::from(rank)).collect();
    let actual: Vec<bool> = (0..5000).map(|rank| (3..1000).contains(&rank)).collect();
    let ranking = Ranking::new(&actual, &scores, &true).unwrap();
    let counts = ranking
        .guaranteed_threshold(Guarantee::precision(0.9))
        .unwrap()
        .counts();
    assert_eq!(counts.recall(), Some(1.0));
    assert!((0.91..0.93).contains(&counts.precision().unwrap()));
}

#[test]
fn counts_that_are_not_rows_and_promises_that_make_no_sense_are_refused() {
    let ranking = separated(100, 100);
    let weighted = Ranking::new(
        Weighted::counts(&[true, false], &[100.5, 100.0]),
        &[1.0, 0.0],
        &true,
    );
    for ranking in [weighted.unwrap(), ranking.at_prevalence(0.9).unwrap()] {
        let error = ranking.guaranteed_threshold(Guarantee::recall(0.9));
        assert!(matches!(error, Err(Error::Undefined { .. })));
    }
    let floors = [0.0, 1.0, 90.0, f64::NAN].map(Guarantee::recall);
    let confidences = [0.05, 1.0, 95.0, f64::NAN].map(|c| Guarantee::precision(0.9).confidence(c));
    for promise in floors.into_iter().chain(confidences) {
        let error = ranking.guaranteed_threshold(promise);
        assert!(matches!(error, Err(Error::InvalidParameter { .. })));
    }
}

#[test]
fn the_stored_formats_stay() {
    let promise = Guarantee::false_positive_rate(0.1).confidence(0.9);
    common::assert_stored("guarantee", &promise);
    let cut = separated(3, 100).guaranteed_threshold(promise).unwrap();
    common::assert_stored("guaranteed_threshold", &cut);
    assert!(common::refusal::<Guarantee>("guarantee", "limit", 1.5.into()).contains("ceiling"));
    let refusal = common::refusal::<GuaranteedThreshold>;
    assert!(refusal("guaranteed_threshold", "threshold", "NaN".into()).contains("a number"));
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_forest_on_mammography_cannot_promise_what_its_zero_scores_hide() {
    use common::trees::{forest_scores, grow_forest};

    let data = common::data_set("mammography");
    let y: Vec<bool> = data.y.iter().map(|label| label == "1").collect();
    let split = counterweight::validation::StratifiedSplit::new()
        .test_share(0.5)
        .split(&y, 1)
        .unwrap();
    let ((x, x_test), (y, y_test)) = (split.take(&data.x).unwrap(), split.take(&y).unwrap());
    let forest = grow_forest(x.view(), &y.to_vec(), (20, 2), 1);
    let ranking = Ranking::new(&y_test, &forest_scores(&forest, x_test.view()), &true).unwrap();
    let error = ranking
        .guaranteed_threshold(Guarantee::recall(0.9))
        .unwrap_err();
    assert!(error.to_string().contains("every negative row"), "{error}");
    let cut = ranking
        .guaranteed_threshold(Guarantee::recall(0.7))
        .unwrap();
    assert!(cut.counts().flagged_rate() < 0.1);
}
