//! Follows a model into production, where the class mix has changed and there are no labels:
//! calibrate, estimate the prevalence, correct the probabilities and decide by cost.
//!
//! `cargo run --release --example production`

mod wine;

use counterweight::calibration::Platt;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::ndarray::Array1;
use counterweight::prevalence::{
    ClassCounts, MaximumLikelihood, MixtureTest, Prevalence, PriorShift, SoftAdjustedCount,
};
use counterweight::resampling::{RandomUnder, Resample, Target};
use counterweight::validation::StratifiedSplit;
use wine::{GOOD, Model, ORDINARY, Result, Wines};

const WAYS: [&str; 3] = [
    "not corrected",
    "corrected to the estimate",
    "corrected to the true mix",
];

/// Runs the whole job on one random split. Gives the cost per wine of each of the [`WAYS`].
fn deploy(wines: &Wines, good_share: f64, seed: u64, narrate: bool) -> Result<[f64; 3]> {
    // Train on one third of the wines and calibrate on another. 14% of them are good.
    let (train, held_out) = wines.split_and_scale(2.0 / 3.0, seed)?;
    let halves = StratifiedSplit::new()
        .test_share(0.5)
        .split(&held_out.y, seed)?;
    let validation = held_out.select(halves.train());
    let model = Model::fit(&train.x, &train.y)?;
    let validation_p = model.probabilities(&validation.x);
    let platt = Platt::fit(&validation.y, &validation_p, &GOOD)?;
    let calibrated_on = ClassCounts::from_labels(&validation.y)?;
    let calibrated_at = calibrated_on.prevalence();

    // Production is the last third, thinned to another mix. Its labels only keep the score.
    let rest = held_out.select(halves.test());
    let mix = Prevalence::new([(GOOD, good_share), (ORDINARY, 1.0 - good_share)])?;
    let production = RandomUnder::new()
        .target(Target::Prevalence(mix))
        .resample(&rest.x, &rest.y, seed)?;
    let raw = model.probabilities(production.x());
    let p = platt.apply(&raw)?;

    let estimate = MaximumLikelihood::new().estimate_binary(&p, &calibrated_at, &GOOD)?;
    let corrected = estimate.shift().apply_binary(&p, &GOOD)?;

    let truth = Prevalence::from_labels(production.y())?;
    if narrate {
        let fit = MixtureTest::new().test_binary(&validation.y, &validation_p, &raw, &GOOD)?;
        let count = SoftAdjustedCount::fit_binary(&validation.y, &validation_p, &GOOD)?;
        let adjusted = count.estimate_binary(&raw, &GOOD)?.interval(&GOOD, 0.95)?;
        let likelihood = estimate.interval(&GOOD, &calibrated_on, 0.95)?;
        println!("Has more than the mix changed? {fit:.2}");
        println!("Share of good wines among {} in production", p.len());
        println!(
            "  in truth             {:.3}",
            truth.get(&GOOD).unwrap_or(0.0)
        );
        println!("  mean probability     {:.3}", p.sum() / p.len() as f64);
        println!("  soft adjusted count  {adjusted:.3}");
        println!("  maximum likelihood   {likelihood:.3}");
    }

    // Passing over a good wine costs three times as much as buying an ordinary one.
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(3.0))?;
    let cost = |p: &Array1<f64>| -> Result<f64> {
        Ok(costs
            .realized_cost(production.y(), &costs.decide(p)?, &GOOD)?
            .mean())
    };
    let ideal = PriorShift::new(&calibrated_at, &truth)?.apply_binary(&p, &GOOD)?;
    Ok([cost(&p)?, cost(&corrected)?, cost(&ideal)?])
}

fn main() -> Result<()> {
    const SPLITS: u64 = 50;
    let wines = Wines::load();
    let costs = deploy(&wines, 0.4, 0, true)?;
    println!("Cost per wine");
    for (way, cost) in WAYS.iter().zip(costs) {
        println!("  {way:<27}{cost:.3}");
    }

    // A few hundred wines make one split a matter of luck.
    println!("\nMean cost per wine over {SPLITS} splits");
    println!("good wines  {}", WAYS.join("  "));
    for good_share in [0.03, 0.14, 0.4, 0.6] {
        let mut means = [0.0; 3];
        for seed in 0..SPLITS {
            for (mean, cost) in means
                .iter_mut()
                .zip(deploy(&wines, good_share, seed, false)?)
            {
                *mean += cost / SPLITS as f64;
            }
        }
        let [plain, estimated, ideal] = means;
        println!(
            "{:>9.0}%{plain:>15.3}{estimated:>27.3}{ideal:>27.3}",
            100.0 * good_share
        );
    }
    Ok(())
}
