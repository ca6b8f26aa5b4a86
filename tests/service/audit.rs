//! Labelling a sample of the rows that were let pass.

use counterweight::data::Weighted;
use counterweight::metrics::{Audit, BinaryCounts, Guarantee, Rate};
use counterweight::pipeline::Policy;

use super::{outcome, pick, scored};
use crate::common;
use crate::pipeline::costs;

fn flags(scores: &[f64], threshold: f64) -> Vec<bool> {
    scores.iter().map(|&score| score >= threshold).collect()
}

#[test]
fn each_row_is_drawn_with_the_chance_that_its_weight_says() {
    let scores =
        Vec::from_iter((0..40).map(|row| f64::from(row * 7 % 40).powi(4) / 40_f64.powi(4)));
    let (flagged, mut sums) = (flags(&scores, 0.7), [0.0; 40]);
    for seed in 0..8000 {
        let audit = Audit::draw(&scores, &flagged, 12, seed).unwrap();
        assert!((11..=13).contains(&audit.flagged().iter().filter(|&&flagged| !flagged).count()));
        assert_eq!(audit.scores(), pick(&scores, audit.rows()));
        (audit.rows().iter().zip(audit.weights()))
            .for_each(|(&row, weight)| sums[row] += weight / 8000.0);
    }
    assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 0.08), "{sums:?}");
    assert_eq!(
        Audit::draw(&scores, &flagged, usize::MAX, 0)
            .unwrap()
            .weights(),
        [1.0; 40]
    );
}

#[test]
fn intervals_cover_also_when_no_miss_is_found() {
    const RUNS: u64 = 300;
    for (others, days, lift) in [(30, 1, 3.0), (300, 1, 3.0), (300, 1, 1.0), (40, 10, 2.0)] {
        let (mut covered, mut without_miss) = ([0; 4], 0);
        let (y, scores) = scored(10_000, (0.02, lift), &mut common::rng(1));
        let (truth, flagged) = (outcome(&y, &scores, 0.25), flags(&scores, 0.25));
        for run in 0..RUNS {
            let of_day = |day: usize| {
                let rows = day * 10_000 / days..(day + 1) * 10_000 / days;
                let audit = Audit::draw(
                    &scores[rows.clone()],
                    &flagged[rows.clone()],
                    others,
                    10 * run + day as u64,
                )
                .unwrap();
                audit.counts(&pick(&y[rows], audit.rows()), &true).unwrap()
            };
            let mut counts: BinaryCounts = of_day(0);
            (1..days).for_each(|day| counts.merge(&of_day(day)).unwrap());
            let covers = |rate, truth: Option<f64>| {
                counts
                    .interval(rate, 0.95)
                    .unwrap()
                    .contains(truth.unwrap())
            };
            let kept = [
                covers(Rate::Recall, truth.recall()),
                covers(Rate::Precision, truth.precision()),
                covers(Rate::Prevalence, Some(truth.positives() / truth.total())),
                costs()
                    .mean_cost_interval(&counts, 0.95)
                    .unwrap()
                    .contains(costs().cost_of(&truth).unwrap().mean()),
            ];
            (0..4).for_each(|claim| covered[claim] += u64::from(kept[claim]));
            without_miss += u64::from(counts.false_negatives() == 0.0);
        }
        println!(
            "{others} rows on {days} days: covered {covered:?} of {RUNS}; no miss in {without_miss}"
        );
        assert!(
            covered.iter().all(|&covered| covered * 100 >= 93 * RUNS)
                && (others > 30 || without_miss > RUNS / 2)
        );
    }
}

#[test]
fn an_audit_sets_a_guarantee_that_holds() {
    let (all_y, all_scores) = scored(200_000, (0.1, 2.0), &mut common::rng(0));
    let population = counterweight::metrics::Ranking::new(&all_y, &all_scores, &true).unwrap();
    let (mut held, mut recall) = ([0; 3], 0.0);
    for seed in 1..=200 {
        let (y, scores) = scored(6000, (0.1, 2.0), &mut common::rng(seed));
        let audit = Audit::draw(&scores, &flags(&scores, 0.3), 1000, seed).unwrap();
        let labels = pick(&y, audit.rows());
        let at = |promise| {
            let policy = Policy::fit(
                Weighted::sampled(&labels, audit.weights()),
                audit.scores(),
                &true,
                promise,
            )
            .unwrap();
            population
                .at_threshold(policy.threshold().unwrap())
                .unwrap()
        };
        let floor = at(Guarantee::recall(0.8)).recall().unwrap();
        held[0] += u32::from(floor >= 0.8);
        held[1] +=
            u32::from(at(Guarantee::false_positive_rate(0.1)).false_positive_rate() <= Some(0.1));
        held[2] += u32::from(at(Guarantee::precision(0.4)).precision() >= Some(0.4));
        recall += floor / 200.0;
    }
    println!("held {held:?} of 200; recall {recall:.3}");
    assert!(held.iter().all(|&held| held >= 186) && recall < 0.92);
}

#[test]
fn labels_for_flagged_rows_alone_are_refused() {
    let (scores, flagged) = ([0.0625, 0.25, 0.25, 0.75], [false, false, false, true]);
    let audit = Audit::draw(&scores, &flagged, 3, 0).unwrap();
    for error in [
        Audit::draw(&scores, &flagged, 0, 0).unwrap_err(),
        audit.counts(&[true], &true).unwrap_err(),
    ] {
        assert!(error.to_string().contains("flagged rows alone"), "{error}");
    }
    common::assert_stored("audit", &audit);
    assert!(
        common::refusal::<Audit>("audit", "rows", serde_json::json!([[0, 0.5, false, 0.5]]))
            .contains("rows")
    );
}
