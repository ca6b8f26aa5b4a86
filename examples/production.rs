//! Follows a model into production, where the class prior has changed and there are no labels:
//! fit, save, load, estimate the prevalence, and move the policy to it.
//!
//! Run with `cargo run --release --features serde --example production`.

mod wine;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::pipeline::{Fitted, Logistic, LogisticModel, Pipeline};
use counterweight::prevalence::{MaximumLikelihood, Prevalence};
use counterweight::resampling::{RandomUnder, Resample, Target};
use wine::{GOOD, ORDINARY, Result, Wines};

const SPLITS: u64 = 50;

/// Runs the whole job on one random split. Returns the estimated prevalence of good wines, then the
/// cost per wine with the policy as fitted, at the estimate and at the true prevalence.
fn deploy(wines: &Wines, good_share: f64, seed: u64) -> Result<[f64; 4]> {
    // Passing over a good wine costs three times as much as buying an ordinary one.
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(3.0))?;
    let [train, rest] = wines.split(1.0 / 3.0, seed)?;
    let pipeline = Pipeline::new(Logistic::new());
    let fitted = pipeline.fit_binary(&train.x, &train.y, &GOOD, costs, seed)?;
    let saved = serde_json::to_string(&fitted)?;

    // Production is the last third, subsampled to another prior. Its labels only measure the cost.
    let prior = Prevalence::new([(GOOD, good_share), (ORDINARY, 1.0 - good_share)])?;
    let thin = RandomUnder::new().target(Target::Prevalence(prior));
    let (x, y) = thin.resample(&rest.x, &rest.y, seed)?.into_parts();

    let mut served: Fitted<&str, LogisticModel> = serde_json::from_str(&saved)?;
    let (p, as_fitted) = (served.probabilities(&x)?, served.prevalence().clone());
    let estimate = MaximumLikelihood::new().estimate_binary(&p, &as_fitted, &GOOD)?;

    let mut cost = |prior| -> Result<f64> {
        served.set_prevalence(prior)?;
        Ok(costs.realized_cost(&y, &served.decide(&x)?, &GOOD)?.mean())
    };
    let truth = Prevalence::from_labels(&y)?;
    Ok([
        estimate.prevalence().get(&GOOD).unwrap_or(0.0),
        cost(&as_fitted)?,
        cost(estimate.prevalence())?,
        cost(&truth)?,
    ])
}

fn main() -> Result<()> {
    let wines = Wines::load()?;
    // With a few hundred wines, one split is too noisy.
    println!("Trained where 14% are good. Means over {SPLITS} splits, with the cost per wine:");
    println!("good wines  estimate  as fitted  at the estimate  at the true one");
    for good_share in [0.03, 0.14, 0.4, 0.6] {
        let mut means = [0.0; 4];
        for seed in 0..SPLITS {
            for (mean, value) in means.iter_mut().zip(deploy(&wines, good_share, seed)?) {
                *mean += value / SPLITS as f64;
            }
        }
        let [share, fitted, estimated, ideal] = means;
        println!("{good_share:10.2}{share:10.3}{fitted:11.3}{estimated:17.3}{ideal:17.3}");
    }
    Ok(())
}
