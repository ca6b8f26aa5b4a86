//! A threshold that follows late labels.

use std::collections::VecDeque;

use counterweight::data::Weighted;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{Adaptive, Logistic, Pipeline, Policy, Rule};
use ndarray::Array2;
use rand::RngExt;

use super::scored;
use crate::common;
use crate::pipeline::costs;

fn start(rule: impl Into<Rule>) -> Adaptive<bool> {
    let (y, scores) = scored(3000, (0.2, 2.0), &mut common::rng(1));
    Adaptive::fit(&y, &scores, &true, rule).unwrap()
}

/// It sees the threshold, puts rows just on the wrong side of it, and holds labels back.
#[test]
fn the_bound_holds_against_an_adversary() {
    const SLACK: f64 = 40.0;
    for (is_recall, seed) in (0..12).map(|seed| (seed % 2 == 0, seed)) {
        let promise = if is_recall {
            Guarantee::recall(0.9)
        } else {
            Guarantee::false_positive_rate(0.1)
        };
        let (mut live, mut rng) = (start(promise).slack(SLACK).unwrap(), common::rng(seed));
        let (mut errors, mut counted, mut most_waiting, mut tightest) =
            (0.0, 0.0, 0, f64::INFINITY);
        let mut waiting = Vec::new();
        for step in 0..1500 {
            let wrong = if is_recall {
                live.threshold().next_down()
            } else {
                live.threshold()
            };
            // Calm spells tempt it to relax.
            let is_calm = seed >= 6 && step / 200 % 2 == 0;
            let score = if is_calm {
                f64::from(is_recall)
            } else {
                wrong.clamp(0.0, 1.0)
            };
            let scores = vec![score; rng.random_range(0..8)];
            let flagged = live.decide(&scores).unwrap();
            errors += flagged
                .iter()
                .filter(|&&flagged| flagged != is_recall)
                .count() as f64;
            counted += scores.len() as f64;
            waiting.push((scores, flagged));
            most_waiting = most_waiting.max(waiting.iter().map(|batch| batch.0.len()).sum());
            let room = 0.1 * counted + SLACK / 2.0 + most_waiting as f64 - errors;
            tightest = tightest.min(room / (SLACK / 2.0 + most_waiting as f64));
            while waiting.len() > seed as usize % 6 {
                let (scores, flagged) = waiting.swap_remove(rng.random_range(0..waiting.len()));
                live.update(&vec![is_recall; scores.len()], &scores, &flagged)
                    .unwrap();
            }
        }
        assert!(
            tightest >= 0.0 && (seed >= 6 || tightest < 0.5),
            "{tightest} for seed {seed}"
        );
    }
}

/// Serves `days` of rows whose labels come three days late, and gives the last day's flagged share.
fn serve(live: &mut Adaptive<bool>, days: usize, world: (f64, f64)) -> f64 {
    let (mut rng, mut waiting, mut share) = (common::rng(2), VecDeque::new(), 0.0);
    for _ in 0..days {
        let (y, scores) = scored(500, world, &mut rng);
        let flagged = live.decide(&scores).unwrap();
        share = flagged.mapv(f64::from).sum() / 500.0;
        waiting.push_back((y, scores, flagged));
        if let Some((y, scores, flagged)) =
            (waiting.len() > 3).then(|| waiting.pop_front()).flatten()
        {
            live.update(&y, &scores, &flagged).unwrap();
        }
    }
    share
}

#[test]
fn it_settles_at_the_rate_when_the_world_has_changed() {
    let mut live = start(Guarantee::recall(0.8));
    serve(&mut live, 200, (0.1, 1.0));
    let recall = live.counts().unwrap().recall().unwrap();
    assert!(
        (0.8..0.81).contains(&recall) && live.is_on_target(),
        "{live}"
    );

    let mut live = start(Guarantee::false_positive_rate(0.05));
    serve(&mut live, 200, (0.1, 1.0));
    assert!(
        (0.048..0.05).contains(&live.counts().unwrap().false_positive_rate().unwrap()),
        "{live}"
    );
}

#[test]
fn for_costs_it_recalibrates() {
    let mut live = start(costs());
    serve(&mut live, 1000, (0.05, 2.0));
    // The true log odds are ln(1 / 19) + 2z − 2, and the costs flag from odds of 1 to 9.
    let best = super::sigmoid((19_f64.ln() - 9_f64.ln() + 2.0) / 2.0 - 3.0);
    assert!(
        (live.threshold() / best - 1.0).abs() < 0.1 && start(costs()).threshold() < 0.6 * best,
        "{live}"
    );
}

#[test]
fn a_budget_is_kept_and_a_lost_floor_is_said() {
    let mut tight = start(Guarantee::recall(0.8)).budget(25);
    assert_eq!(serve(&mut tight, 50, (0.1, 2.0)), 0.05);
    assert!(
        !tight.is_on_target() && tight.to_string().contains("the floor cannot also be kept"),
        "{tight}"
    );
    assert_eq!(
        tight
            .budget(2)
            .decide(&[0.9, 0.5, 0.99, 0.9])
            .unwrap()
            .to_vec(),
        [true, false, true, false]
    );

    let mut ample = start(Guarantee::recall(0.8)).budget(250);
    serve(&mut ample, 50, (0.1, 2.0));
    assert!(
        ample.is_on_target() && !ample.to_string().contains("cannot"),
        "{ample}"
    );
}

#[test]
fn labels_for_flagged_rows_alone_are_refused() {
    let mut live = start(Guarantee::recall(0.8));
    let (y, scores) = scored(2000, (0.1, 2.0), &mut common::rng(2));
    let flagged = live.decide(&scores).unwrap();
    let rows = Vec::from_iter((0..2000).filter(|&row| flagged[row]));
    let before = live.clone();
    let error = live.update(
        &super::pick(&y, &rows),
        &super::pick(&scores, &rows),
        &vec![true; rows.len()],
    );
    assert!(error.unwrap_err().to_string().contains("only flagged rows") && live == before);

    for result in [
        live.update(&[true], &[2.0], &[true]),
        live.update(&[true], &[0.5, 0.5], &[true]),
        live.update(Weighted::sampled(&[true], &[0.1]), &[0.5], &[true]),
    ] {
        assert!(result.is_err());
    }
    live.update(&[false; 0], &[0.0; 0], &[false; 0]).unwrap();
    assert!(
        live == before && Adaptive::fit(&y, &scores, &true, Guarantee::precision(0.3)).is_err()
    );
}

#[test]
fn it_is_saved_whole_in_bounded_memory() {
    for rule in [
        Rule::from(Guarantee::recall(0.8)),
        Guarantee::false_positive_rate(0.1).into(),
        costs().into(),
    ] {
        let mut live = start(rule).budget(400);
        serve(&mut live, 1100, (0.1, 1.5));
        assert!(serde_json::to_string(&live).unwrap().len() < 150_000);
        let mut loaded = common::round_trips(&live);
        serve(&mut live, 5, (0.1, 1.0));
        for (format, loaded) in &mut loaded {
            serve(loaded, 5, (0.1, 1.0));
            assert!(
                (loaded.threshold() / live.threshold() - 1.0).abs() < 1e-12
                    && loaded.counts() == live.counts(),
                "{format:?}"
            );
        }
    }
}

#[test]
fn the_fixture_keeps_its_form_and_damage_is_refused() {
    let y = Vec::from_iter((0..40).map(|row| row >= 30));
    let scores = Vec::from_iter((0..40).map(|row| f64::from(row) / 64.0));
    if std::env::var_os("COUNTERWEIGHT_PIN").is_some() {
        let mut live = Adaptive::fit(&y, &scores, &true, Guarantee::recall(0.5))
            .unwrap()
            .budget(9);
        let flagged = live.decide(&scores).unwrap();
        live.update(&y, &scores, &flagged).unwrap();
        common::assert_stored("adaptive", &live);
    }
    let live: Adaptive<bool> = serde_json::from_value(common::newest_fixture("adaptive")).unwrap();
    common::assert_stored("adaptive", &live);
    assert_eq!(live.counts().unwrap().recall(), Some(0.9));
    let shift = serde_json::json!({"shift": {"log_odds": 0, "information": 500}});
    assert!(common::refusal::<Adaptive<bool>>("adaptive", "control", shift).contains("control"));
    assert!(
        common::refusal::<Adaptive<bool>>("adaptive", "cells", serde_json::json!([0, 0, -1, 0]))
            .contains("rows")
    );
}

#[test]
fn it_starts_from_a_fitted_pipeline() {
    let (y, scores) = scored(3000, (0.2, 2.0), &mut common::rng(1));
    let x = Array2::from_shape_vec((3000, 1), scores).unwrap();
    for rule in [Rule::from(Guarantee::recall(0.8)), costs().into()] {
        let fitted = Pipeline::new(Logistic::new())
            .fit_binary(&x, &y, &true, rule, 0)
            .unwrap();
        let mut live = fitted.adaptive().unwrap();
        assert_eq!(
            live,
            Adaptive::new(Policy::clone(&fitted.clone().into_policy().unwrap())).unwrap()
        );
        assert_eq!(
            live.decide(&fitted.scores(&x).unwrap()).unwrap(),
            fitted.decide(&x).unwrap()
        );
    }
}

#[cfg(feature = "plot")]
#[test]
fn it_is_drawn() {
    let mut live = start(Guarantee::recall(0.8));
    for days in [0, 700] {
        serve(&mut live, days, (0.1, 1.0));
        let svg = counterweight::plot::service(&live).unwrap();
        roxmltree::Document::parse(&svg).unwrap();
        assert!(
            ["Recall", "Alerts", "floor"]
                .iter()
                .all(|word| svg.contains(word))
                && !svg.contains("NaN")
        );
    }
}
